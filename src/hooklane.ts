import * as z from "zod/mini";
import { CredentialCache } from "./access/credential-cache.ts";
import { HooklaneError } from "./api/errors.ts";
import type { EventSchemas } from "./api/events.ts";
import type { Hooklane, TenantApi } from "./api/hooklane.ts";
import type { HooklaneOptions } from "./api/options.ts";
import { type Config, resolveConfig } from "./config/config.ts";
import { IdCipher } from "./crypto/id-cipher.ts";
import { createSecretCipher } from "./crypto/secret-cipher.ts";
import { toJwks } from "./crypto/signing-key.ts";
import { createHttpDestination } from "./destinations/http/http-destination.ts";
import { type Actor, createOperatorActor } from "./domain/actor.ts";
import { EventTypesCache } from "./event-types/cache.ts";
import { checkHealth } from "./health/check-health.ts";
import { Publisher } from "./publish/publisher.ts";
import { createOperatorApi, createRecordsApi } from "./records-api.ts";
import { BIND_ACTOR, type Context, INTERNALS, listShardContexts } from "./runtime/context.ts";
import { warnOfDuplicateWorkers } from "./runtime/duplicate-workers.ts";
import { NoticeEmitter } from "./runtime/notice-emitter.ts";
import { Wakeups } from "./runtime/wakeups.ts";
import type { ShardSet } from "./sharding/shard-set.ts";
import { Database } from "./store/database.ts";
import { selectIdCipherKey } from "./store/queries/id-cipher-key.ts";
import { assertShardCount } from "./store/queries/shard-count.ts";
import { rejectNewerSchema } from "./store/schema/migrations.ts";
import type { Store } from "./store/store.ts";
import { createLazyApi } from "./util/lazy-api.ts";
import { duration, nameSchema, trimmedNameSchema } from "./validation/fields.ts";
import { parseOrThrow } from "./validation/parse.ts";
import type { Scope } from "./validation/tenant-scope.ts";
import type { WorkerControl } from "./worker/worker.ts";

const stopOptions = z.strictObject({ timeout: z.optional(duration()) });
const drainOptions = z.strictObject({
  deadline: z.optional(z.union([z.date(), duration()], 'must be a Date, or a duration such as "50s"')),
});

async function readIdCipher(db: Database): Promise<IdCipher> {
  const [row] = await db.run(selectIdCipherKey);
  if (!row) {
    throw new HooklaneError(
      "SCHEMA_OUTDATED",
      "Hooklane's table id_cipher_key has 0 rows; expected 1. Restore it from a backup: a new key changes every delivery id.",
    );
  }
  assertShardCount(row.shardCount, db.store);
  return new IdCipher(row.secret);
}

/** The members of a context that belong to one schema. */
function createStoreContext(config: Config, store: Store): Pick<Context, "db" | "wakeups" | "loadIdCipher"> {
  const db = new Database(store, () => config.clock?.offset() ?? 0);
  let idCipher: IdCipher | undefined;
  return { db, wakeups: new Wakeups(store.hints), loadIdCipher: async () => (idCipher ??= await readIdCipher(db)) };
}

type Sharding = typeof import("./sharding/index.ts");

let shardingPromise: Promise<Sharding> | undefined;

/** An instance with one shard never loads this module. */
const importSharding = (): Promise<Sharding> => (shardingPromise ??= import("./sharding/index.ts"));

async function createShardSet(root: Context, stores: readonly Store[]): Promise<ShardSet> {
  const contexts = stores.map((store, shardIndex) => ({
    ...root,
    ...createStoreContext(root.config, store),
    shardIndex,
    loadShards: undefined,
  }));
  return new (await importSharding()).ShardSet(root, contexts);
}

function createContext(options: unknown): Context {
  const config = resolveConfig(options);
  const storeContext = createStoreContext(config, config.store);
  const { shards: stores } = config.store;
  let shardSet: Promise<ShardSet> | undefined;
  const context: Context = {
    ...storeContext,
    config,
    actor: createOperatorActor("library"),
    credentials: new CredentialCache(storeContext.db),
    secretCipher: createSecretCipher(config),
    destination: createHttpDestination({ network: config.network, responseChars: config.limits.responseChars }),
    eventTypes: new EventTypesCache(config, storeContext.db),
    notices: new NoticeEmitter(config.logger),
    shardIndex: 0,
    loadShards: stores && (() => (shardSet ??= createShardSet(context, stores))),
  };
  return context;
}

/** Returns `api`, or for a sharded instance the API of the same shape that `shardApi` creates. */
function withSharding<Api extends object>(
  { loadShards }: Context,
  api: Api,
  shardApi: (sharding: Sharding, shards: ShardSet) => Api,
): Api {
  if (!loadShards) return api;
  return createLazyApi(api, async () => shardApi(await importSharding(), await loadShards()));
}

function createScopedApi(context: Context, publisher: Publisher, scope: Scope): TenantApi {
  const reach = { scope, broadcast: false };
  return {
    send: (event, options) => publisher.send(reach, event, options),
    sendMany: (events, options) => publisher.sendMany(reach, events, options),
    sendSync: (event, options) => publisher.sendSync(reach, event, options),
    ...withSharding(context, createRecordsApi(context, scope), ({ shardRecordsApi }, shards) =>
      shardRecordsApi(shards, context.actor, scope),
    ),
  };
}

async function createWorker(context: Context): Promise<WorkerControl> {
  if (!context.loadShards) return new (await import("./worker/worker.ts")).Worker(context);
  return new (await import("./sharding/worker.ts")).ShardedWorker(await context.loadShards());
}

export function createHooklane<Schemas extends EventSchemas = EventSchemas, Strict extends boolean = false>(
  options: HooklaneOptions<Schemas, Strict>,
): Hooklane<Schemas, Strict> {
  const context = createContext(options);
  const { config, db, notices, loadShards } = context;
  const publisher = new Publisher(context);
  let workerPromise: Promise<WorkerControl> | undefined;
  let closePromise: Promise<void> | undefined;

  /** Loaded on first use, so that a process that only publishes never loads the HTTP client. */
  function loadWorker(): Promise<WorkerControl> {
    publisher.missingWorkerMonitor.cancel();
    workerPromise ??= createWorker(context);
    return workerPromise;
  }

  async function stop(input = {}): Promise<void> {
    const { timeout } = parseOrThrow(stopOptions, input, "INVALID_INPUT", "options");
    await (await workerPromise)?.stop(timeout);
    await publisher.settle();
    await Promise.all((config.store.shards ?? [config.store]).map(({ hints }) => hints?.flush()));
  }

  async function closeDatabases(): Promise<void> {
    await Promise.all([...new Set([context, ...(await listShardContexts(context))])].map((shard) => shard.db.close()));
  }

  const readHealthState =
    loadShards && (async () => (await importSharding()).readShardedHealthState(await loadShards()));

  /** The methods that do not depend on the actor. */
  const instanceMethods = {
    broadcast: (event, sendOptions) => publisher.send({ scope: undefined, broadcast: true }, event, sendOptions),
    withActor: (name): Hooklane =>
      createApi(createOperatorActor("library", parseOrThrow(trimmedNameSchema, name, "INVALID_INPUT", "actor"))),
    jwks: () => toJwks(config.signingKeys),
    migrate: () => db.migrate(),
    async migrationSql() {
      const status = await db.inspect();
      rejectNewerSchema(status);
      return status.script;
    },
    async start() {
      const worker = await loadWorker();
      await worker.start();
      await warnOfDuplicateWorkers(context, worker);
    },
    stop,
    close() {
      closePromise ??= stop().then(closeDatabases);
      return closePromise;
    },
    async drain(input = {}) {
      const { deadline = Number.POSITIVE_INFINITY } = parseOrThrow(drainOptions, input, "INVALID_INPUT", "options");
      const endAt = performance.now() + (typeof deadline === "number" ? deadline : deadline.getTime() - Date.now());
      return (await loadWorker()).drain(endAt - performance.now());
    },
    health: async () => checkHealth(context, (await workerPromise)?.isStarted ?? false, readHealthState),
    on: (noticeName, listener) => notices.on(noticeName, listener),
    off: (noticeName, listener) => notices.off(noticeName, listener),
  } satisfies Partial<Hooklane>;

  function createApi(actor: Actor): Hooklane {
    const actorContext = { ...context, actor };
    const operatorApi = createOperatorApi(actorContext);
    const hooks: Hooklane = {
      ...instanceMethods,
      ...createScopedApi(actorContext, publisher, undefined),
      tenant: (id) =>
        createScopedApi(actorContext, publisher, parseOrThrow(nameSchema, id, "INVALID_INPUT", "tenant id")),
      ...withSharding(context, operatorApi, ({ shardOperatorApi }, shards) =>
        shardOperatorApi(shards, actor, operatorApi),
      ),
    };
    return Object.defineProperties(hooks, { [INTERNALS]: { value: actorContext }, [BIND_ACTOR]: { value: createApi } });
  }

  return createApi(context.actor);
}
