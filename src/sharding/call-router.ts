import type { Page } from "../api/common.ts";
import type { Actor } from "../domain/actor.ts";
import { readNow } from "../history/lookups.ts";
import { createRecordsApi, type RecordsApi } from "../records-api.ts";
import type { Context } from "../runtime/context.ts";
import { nameSchema } from "../validation/fields.ts";
import type { Scope } from "../validation/tenant-scope.ts";
import { type MergedList, readMergedPage } from "./merge-pages.ts";
import type { ShardSet } from "./shard-set.ts";

/** Reads a member of an argument that has not been validated yet. */
function getMember(input: unknown, name: string): unknown {
  return (input as Record<string, unknown> | null | undefined)?.[name];
}

export function getTransaction(options: unknown): object | undefined {
  return (getMember(options, "tx") ?? undefined) as object | undefined;
}

/** Selects the shards for the calls of one actor and scope. Invalid input goes to any shard, whose API rejects it. */
export class CallRouter {
  readonly shards: ShardSet;
  readonly actor: Actor;
  readonly scope: Scope;
  readonly shardIndexes: readonly number[];

  constructor(shards: ShardSet, actor: Actor, scope: Scope) {
    this.shards = shards;
    this.actor = actor;
    this.scope = scope;
    this.shardIndexes = [...shards.contexts.keys()];
  }

  getContext(shardIndex: number, isAuditedElsewhere = false): Context {
    return this.shards.getContext(shardIndex, { ...this.actor, isAuditedElsewhere });
  }

  getApi(shardIndex: number, isAuditedElsewhere = false): RecordsApi {
    return createRecordsApi(this.getContext(shardIndex, isAuditedElsewhere), this.scope);
  }

  /** Returns the shard of the scope or of `input.tenantId`, or undefined if there is neither. */
  async locateTenant(input: unknown, tx?: object): Promise<number | undefined> {
    const tenantId = this.scope ?? getMember(input, "tenantId");
    const shardIndex = await this.shards.placement.locate(nameSchema.safeParse(tenantId).data ?? "", tx);
    return tenantId === undefined ? undefined : shardIndex;
  }

  async locateEndpoint(id: unknown, tx?: object): Promise<number> {
    return (await this.locateTenant(undefined, tx)) ?? this.shards.locator.locateEndpoint(id, tx);
  }

  /** Returns the only shard that `filter` can match, or undefined if it can match any. */
  locateFilter(filter: unknown): Promise<number | undefined> {
    const endpointId = getMember(filter, "endpointId");
    return typeof endpointId === "string" ? this.locateEndpoint(endpointId.trim()) : this.locateTenant(filter);
  }

  /** Merges a list that is newest first, from every shard unless `list` names some. */
  mergeNewestFirst<Item extends { createdAt: Date }>(
    list: Pick<MergedList<Item>, "readPage" | "getSortKey"> & Partial<Pick<MergedList<Item>, "shardIndexes">>,
    query: Parameters<typeof readMergedPage>[1],
  ): Promise<Page<Item>> {
    const getUpperBound = async (items: readonly Item[]): Promise<number> =>
      1 + items.reduce((max, { createdAt }) => Math.max(max, createdAt.getTime()), await readNow(this.shards.root.db));
    return readMergedPage({ shardIndexes: this.shardIndexes, order: "desc", getUpperBound, ...list }, query);
  }
}

type IdMethod = (id: string, ...args: never[]) => Promise<unknown>;

/** Returns the methods `names`, each of which calls the same method of the API that `locate` selects for its arguments. */
export function routeMethods<Name extends string, Api extends Record<Name, IdMethod>>(
  names: readonly Name[],
  locate: (id: string, ...args: unknown[]) => Promise<Api>,
): Pick<Api, Name> {
  const entries = names.map((name) => [
    name,
    async (id: string, ...args: never[]) => (await locate(id, ...args))[name](id, ...args),
  ]);
  return Object.fromEntries(entries);
}
