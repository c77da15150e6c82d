import type { DialectName, Statement } from "../bridges/bridge.ts";
import { DIALECTS } from "../dialects/index.ts";
import type { Dialect } from "./dialect.ts";
import type { Bindings, Parameter, Sql } from "./sql.ts";

/** The dialect and the location of the tables. `prefix` replaces `hooklane.` in the SQL. */
export interface Namespace {
  readonly dialect: DialectName;
  readonly prefix: string;
  /** Replaces the standard members of `dialect`. */
  readonly variant?: Dialect;
}

const STEP_REFERENCE = /\bstep\.(\w+)/g;

export interface Template {
  fragments: string[];
  parameters: Parameter[];
}

export function toTemplate(source: Sql, { dialect, prefix, variant }: Namespace): Template {
  const fragments: string[] = [];
  const parameters: Parameter[] = [];
  let currentFragment = "";
  for (const part of source.flatten(variant ?? DIALECTS[dialect])) {
    if (typeof part === "string") {
      currentFragment += part;
      continue;
    }
    const [castPrefix, castSuffix] = DIALECTS[dialect].parameterCasts[part.type];
    fragments.push(currentFragment + castPrefix);
    parameters.push(part);
    currentFragment = castSuffix;
  }
  fragments.push(currentFragment);
  const resolveNames = (text: string): string => text.replace(/\bhooklane\./g, prefix).replace(STEP_REFERENCE, "$1");
  return { fragments: fragments.map(resolveNames), parameters };
}

/** The names of the steps that `source` reads. */
export function getStepDependencies(source: Sql, dialect: DialectName): Set<string> {
  const text = source
    .flatten(DIALECTS[dialect])
    .map((part) => (typeof part === "string" ? part : " "))
    .join("");
  return new Set(Array.from(text.matchAll(STEP_REFERENCE), ([, name]) => name as string));
}

export function joinFragments(fragments: readonly string[], getPlaceholder: (index: number) => string): string {
  return fragments.reduce((text, fragment, index) => text + getPlaceholder(index - 1) + fragment);
}

export type Binder = (bindings: Bindings) => Statement;

export function toBinder(source: Sql, namespace: Namespace, returnsRows: boolean): Binder {
  const { fragments, parameters } = toTemplate(source, namespace);
  const text = joinFragments(fragments, (index) => (namespace.dialect === "postgres" ? `$${index + 1}` : "?"));
  const { encodeText } = DIALECTS[namespace.dialect];
  function readParameter({ type, read }: Parameter, bindings: Bindings): string | null {
    const value = read(bindings);
    return encodeText && value !== null && type !== "int" ? encodeText(value) : value;
  }
  return (bindings) => ({
    text,
    fragments,
    params: parameters.map((item) => readParameter(item, bindings)),
    returnsRows,
  });
}

/** For SQL without parameters. */
export function toText(source: Sql, namespace: Namespace): string {
  return toTemplate(source, namespace).fragments.join("");
}
