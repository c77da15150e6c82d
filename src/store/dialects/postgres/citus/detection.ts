import type { Statement } from "../../../bridges/bridge.ts";
import type { Program } from "../../../sql/program.ts";
import type { CompiledQuery } from "../../../store.ts";
import { type AnyQuery, compileForPostgres } from "../compile.ts";
import { PLACEMENT_TABLE, type PostgresNamespace } from "../namespace.ts";
import { compileForCitus } from "./compile.ts";

/** Returns no row without the extension, and otherwise one row more than there are distributed schemas. */
function createDetectionStatement(namespaces: readonly PostgresNamespace[]): Statement {
  const text = `select name from pg_extension, (select '' as name union all
    select nspname::text from pg_namespace n join pg_class c on c.relnamespace = n.oid and c.relname = '${PLACEMENT_TABLE}'
    where nspname in (${namespaces.map(({ schema }) => `'${schema}'`).join(", ")})) schemas where extname = 'citus'`;
  return { text, fragments: [text], params: [], returnsRows: true };
}

export interface CitusDetector {
  compile(query: AnyQuery, namespace: PostgresNamespace): CompiledQuery;
  /** False until a query has detected the extension. */
  hasCitus(): boolean;
}

/**
 * Returns a compiler for schemas that Citus may have distributed. Without Citus, detection costs one statement in the
 * life of the store. With it, a schema is checked before each query until it is distributed. A routine needs no check,
 * since its installed function is right in both cases.
 */
export function createCitusDetector(namespaces: readonly PostgresNamespace[]): CitusDetector {
  const distributedSchemas = new Set<unknown>();
  let mayHaveCitus = true;

  function* detectDistribution(): Program<void> {
    const rows = yield createDetectionStatement(namespaces);
    mayHaveCitus = rows.length > 0;
    for (const { name } of rows) distributedSchemas.add(name);
  }

  function compile(query: AnyQuery, namespace: PostgresNamespace): CompiledQuery {
    let plain: CompiledQuery | undefined;
    let distributed: CompiledQuery | undefined;
    return function* (bindings) {
      if (mayHaveCitus && !query.routine && !distributedSchemas.has(namespace.schema)) yield* detectDistribution();
      if (distributedSchemas.has(namespace.schema)) {
        distributed ??= compileForCitus(query, namespace);
        return yield* distributed(bindings);
      }
      plain ??= compileForPostgres(query, namespace);
      return yield* plain(bindings);
    };
  }

  return { compile, hasCitus: () => distributedSchemas.size > 0 };
}
