import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { createShardNamespaces } from "../../src/store/dialects/postgres/namespace.ts";
import {
  CITUS_URL,
  changeUrl,
  createCitusDatabase,
  dropCitusDatabase,
  listCitusServers,
  locateSchema,
  moveSchema,
} from "../support/citus.ts";
import { type LocalNode, openLocalNode } from "./citus-node.ts";
import type { ChaosDatabase, DatabaseFault } from "./databases.ts";
import { connectToPostgres } from "./postgres-connection.ts";

const SHARD_COUNT = 3;
const SCHEMAS = createShardNamespaces("hooklane", SHARD_COUNT).map(({ schema }) => schema);

/** Longer than a lease, so that the shards on the other node would lose theirs if they were blocked too. */
const MIN_DOWNTIME_MS = 5000;

/** `orders` stays on the coordinator, so each transaction that publishes spans several servers. */
export async function createCitusChaosDatabase(): Promise<ChaosDatabase> {
  if (!CITUS_URL) throw new Error("Set CITUS_URL to the URL of a Citus coordinator.");
  const name = `hooklane_chaos_${randomBytes(8).toString("hex")}`;
  const url = await createCitusDatabase(name);
  const { pool: _pool, ...connection } = await connectToPostgres(url, SCHEMAS);
  const [, ...nodes] = await listCitusServers();
  let moveCount = 0;

  /** Successive faults of one kind take the nodes in turn. */
  function createNodeFault(begin: (node: LocalNode) => unknown, end: (node: LocalNode) => unknown): DatabaseFault {
    let faultCount = 0;
    return async (downtimeMs, probeShards) => {
      const target = nodes[faultCount++ % nodes.length];
      const node = await openLocalNode(changeUrl(url, target));
      const locations = await Promise.all(SCHEMAS.map((schema) => locateSchema(url, schema)));
      const unaffected = [...SCHEMAS.keys()].filter((index) => locations[index].current.port !== target.port);
      // The cluster outlives this process, which may be interrupted.
      const resumeNode = (): unknown => end(node);
      process.once("exit", resumeNode);
      await begin(node);
      try {
        await sleep(Math.max(downtimeMs, MIN_DOWNTIME_MS));
        await probeShards(unaffected);
      } finally {
        process.off("exit", resumeNode);
        await end(node);
      }
    };
  }

  /** Moves one of the schemas that share a node, so that no node is left without any. */
  async function moveSharedSchema(): Promise<void> {
    const ports = await Promise.all(SCHEMAS.map(async (schema) => (await locateSchema(url, schema)).current.port));
    const candidates = SCHEMAS.filter((_, index) => ports.filter((port) => port === ports[index]).length > 1);
    const mode = moveCount++ % 2 === 0 ? "auto" : "block_writes";
    await moveSchema(url, candidates[0] ?? "hooklane", mode);
  }

  return {
    ...connection,
    shards: SHARD_COUNT,
    faults: {
      "node-crash": createNodeFault(
        (node) => node.crash(),
        (node) => node.restart(),
      ),
      "node-freeze": createNodeFault(
        (node) => node.signalProcesses("SIGSTOP"),
        (node) => node.signalProcesses("SIGCONT"),
      ),
      "schema-move": moveSharedSchema,
    },
    remove: () => dropCitusDatabase(name),
  };
}
