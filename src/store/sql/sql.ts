import type { DialectName } from "../bridges/bridge.ts";
import type { Dialect } from "./dialect.ts";

export type ScalarType = "int" | "text" | "uuid";

/** The values from which parameters are computed when a statement runs. */
export interface Bindings {
  args: unknown;
  clockOffset: number;
}

/** Every parameter is sent as text, the only type that every driver passes unchanged. */
export interface Parameter {
  type: ScalarType;
  read(bindings: Bindings): string | null;
}

export type SqlValue = Sql | string | number | null;

/** An SQL fragment. Tables are written `hooklane.name` for every dialect and schema, and earlier steps `step.name`. */
export class Sql {
  readonly parts: readonly (string | Sql | Parameter | ((dialect: Dialect) => Sql))[];

  constructor(parts: Sql["parts"]) {
    this.parts = parts;
  }

  flatten(dialect: Dialect): (string | Parameter)[] {
    return this.parts.flatMap((part) => {
      if (typeof part === "function") return part(dialect).flatten(dialect);
      return part instanceof Sql ? part.flatten(dialect) : part;
    });
  }
}

export function parameter(type: ScalarType, read: Parameter["read"]): Sql {
  return new Sql([{ type, read }]);
}

/** Strings become text parameters, and numbers become integer parameters. */
export function sql(strings: TemplateStringsArray, ...values: readonly SqlValue[]): Sql {
  return new Sql(
    strings.flatMap((text, index) => {
      const value = values[index];
      if (value === undefined) return [text];
      if (value === null) return [text, "null"];
      if (value instanceof Sql) return [text, value];
      return [text, parameter(typeof value === "number" ? "int" : "text", () => String(value))];
    }),
  );
}

/** The value must have passed `isUuid`. */
export function uuid(value: string): Sql {
  return parameter("uuid", () => value.toLowerCase());
}

export function isUuid(value: unknown): value is string {
  return typeof value === "string" && /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(value);
}

/** Inserts `text` unescaped: only for Hooklane's own identifiers and constants. */
export function raw(text: string | number): Sql {
  return new Sql([String(text)]);
}

/** A fragment that is built from the members of the dialect, when a query is compiled. */
export function fromDialect(build: (dialect: Dialect) => Sql): Sql {
  return new Sql([build]);
}

/**
 * Selects a migration's SQL by dialect. MySQL creates the current tables directly, so it needs only the variants that
 * define a column or key.
 */
export function byDialect(variants: Record<"postgres" | "sqlite", Sql> & Partial<Record<DialectName, Sql>>): Sql {
  return fromDialect(({ name }) => variants[name] ?? sql``);
}

export function join(fragments: readonly Sql[], separator = ", "): Sql {
  return new Sql(fragments.flatMap((fragment, index) => (index === 0 ? [fragment] : [separator, fragment])));
}

/** Joins the conditions with `and`, skipping `false` and `undefined`. */
export function allOf(conditions: readonly (Sql | false | undefined)[]): Sql {
  const present = conditions.filter((condition) => condition instanceof Sql);
  return present.length === 0 ? sql`true` : join(present, " and ");
}
