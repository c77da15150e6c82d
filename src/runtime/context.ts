import type { CredentialCache } from "../access/credential-cache.ts";
import { HooklaneError } from "../api/errors.ts";
import type { Hooklane } from "../api/hooklane.ts";
import type { Config } from "../config/config.ts";
import type { IdCipher } from "../crypto/id-cipher.ts";
import type { SecretCipher } from "../crypto/secret-cipher.ts";
import type { UrlValidator } from "../destinations/destination.ts";
import type { Actor } from "../domain/actor.ts";
import type { EventTypesCache } from "../event-types/cache.ts";
import type { ShardSet } from "../sharding/shard-set.ts";
import type { Database } from "../store/database.ts";
import type { NoticeEmitter } from "./notice-emitter.ts";
import type { Wakeups } from "./wakeups.ts";

/** What the features of one instance share. `bindActor` makes shallow copies of it. */
export interface Context {
  readonly config: Config;
  readonly db: Database;
  readonly actor: Actor;
  readonly credentials: CredentialCache;
  readonly secretCipher: SecretCipher;
  /** Validates endpoint settings. Each worker session sends through an instance of its own. */
  readonly destination: UrlValidator;
  readonly eventTypes: EventTypesCache;
  readonly notices: NoticeEmitter;
  readonly wakeups: Wakeups;
  /** Read from the database on first use, so that every process derives the same public ids. */
  loadIdCipher(): Promise<IdCipher>;
  /** The shard on which `db` runs its queries. */
  readonly shardIndex: number;
  /** Set in the context of a sharded instance, and not in those of its shards. */
  readonly loadShards: (() => Promise<ShardSet>) | undefined;
}

/** Returns the context of each shard, with the actor of `context`. Without shards, that is `context` itself. */
export async function listShardContexts(context: Context): Promise<Context[]> {
  const shards = await context.loadShards?.();
  return shards?.contexts.map((_, index) => shards.getContext(index, context.actor)) ?? [context];
}

/** Returns the context of the shard that has the endpoints and events of `tenant`. */
export async function getTenantContext(context: Context, tenant: string): Promise<Context> {
  const shards = await context.loadShards?.();
  return shards?.getContext(await shards.placement.locate(tenant), context.actor) ?? context;
}

/** Registered globally, so that an instance made by the ESM build works with the CommonJS entry points and the reverse. */
export const INTERNALS: unique symbol = Symbol.for("hooklane.internals");

/** Returns the context of the instance `hooks`. Only Hooklane's own entry points call it. */
export function getContext(hooks: object): Context {
  const context = (hooks as { [INTERNALS]?: Context } | undefined)?.[INTERNALS];
  if (!context) throw new HooklaneError("INVALID_OPTION", "Expected the object that createHooklane() returns.");
  return context;
}

export const BIND_ACTOR: unique symbol = Symbol.for("hooklane.bindActor");

/** Returns the API of the instance `hooks`, with `actor` in its context. */
export function bindActor(hooks: Hooklane, actor: Actor): Hooklane {
  return (hooks as Hooklane & { [BIND_ACTOR](actor: Actor): Hooklane })[BIND_ACTOR](actor);
}
