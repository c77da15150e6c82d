import pg from "pg";
import { CITUS_URL } from "./selected-databases.ts";

export { CITUS_URL };

export interface CitusNode {
  host: string;
  port: number;
}

export async function queryServer(url: string, text: string) {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/** Replaces the server or the database of `url`. */
export function changeUrl(url: string, { host, port, name }: Partial<CitusNode> & { name?: string }): string {
  const changed = new URL(url);
  if (host) changed.host = `${host}:${port}`;
  if (name) changed.pathname = name;
  return changed.href;
}

let servers: Promise<CitusNode[]> | undefined;

/** The coordinator, then the other nodes. */
export function listCitusServers(): Promise<CitusNode[]> {
  const { hostname, port, href } = new URL(String(CITUS_URL));
  servers ??= queryServer(
    href,
    "select nodename as host, nodeport as port from pg_dist_node where noderole = 'primary' and groupid > 0 order by groupid",
  ).then((nodes) => [{ host: hostname, port: Number(port || 5432) }, ...nodes]);
  return servers;
}

async function runOnEachServer(text: string, name?: string) {
  const urls = (await listCitusServers()).map((server) => changeUrl(String(CITUS_URL), { ...server, name }));
  return (await Promise.all(urls.map((url) => queryServer(url, text)))).flat();
}

/** Citus is set up separately in each database, which must exist on every server. A copy of a template needs no setup. */
export async function createCitusDatabase(name: string, templateName?: string): Promise<string> {
  const url = changeUrl(String(CITUS_URL), { name });
  await runOnEachServer(`create database ${name} template ${templateName ?? "template0"}`);
  if (templateName) return url;
  await runOnEachServer("create extension citus", name);
  const [coordinator, ...nodes] = await listCitusServers();
  await queryServer(url, `select citus_set_coordinator_host('${coordinator.host}', ${coordinator.port})`);
  for (const node of nodes) await addNode(url, node);
  return url;
}

/** Adding a node alters its roles, which all databases share, so two additions at once would conflict. */
export async function addNode(url: string, { host, port }: CitusNode) {
  const lockOwner = new pg.Client(CITUS_URL);
  await lockOwner.connect();
  try {
    await lockOwner.query("select pg_advisory_lock(hashtext('citus_add_node'))");
    await queryServer(url, `select citus_add_node('${host}', ${port})`);
  } finally {
    await lockOwner.end();
  }
}

export async function dropCitusDatabase(name: string) {
  await runOnEachServer(`drop database if exists ${name} with (force)`);
}

/** Citus's daemon stays connected to a database once it has been used, and so only an unused copy can be a template. */
export async function convertToCitusTemplate(name: string, templateName: string) {
  await runOnEachServer(`alter database ${name} allow_connections false`);
  await runOnEachServer(`select pg_terminate_backend(pid, 10000) from pg_stat_activity where datname = '${name}'`);
  await createCitusDatabase(templateName, name);
  await dropCitusDatabase(name);
}

/** Returns the node that has `schema`, and one that does not. */
export async function locateSchema(url: string, schema: string): Promise<{ current: CitusNode; other: CitusNode }> {
  const [current] = await queryServer(
    url,
    `select nodename as host, nodeport as port from pg_dist_shard join pg_dist_shard_placement using (shardid)
     where logicalrelid = '${schema}.events'::regclass`,
  );
  const [, ...nodes] = await listCitusServers();
  return {
    current,
    other: nodes.find(({ host, port }) => host !== current.host || port !== current.port) as CitusNode,
  };
}

export async function moveSchema(url: string, schema: string, mode: "auto" | "block_writes" = "auto") {
  const { host, port } = (await locateSchema(url, schema)).other;
  await queryServer(url, `select citus_schema_move('${schema}', '${host}', ${port}, '${mode}')`);
}

/** Makes the next id of a sequence `lastValue + 1`, on the node of its schema. */
export function renderNodeSequenceUpdate(schema: string, name: string, lastValue: number): string {
  const sequence = `''${schema}.node_${name}''`;
  const value = `(nextval(${sequence}) >> 48 << 48) + ${Math.max(lastValue, 1)}`;
  return `select ${schema}.run_query('select setval(${sequence}, ${value}, ${lastValue > 0})::text', '{}')`;
}

const SETVAL = /^select setval\('(\w+)\.(\w+)', (\d+)\)$/;
const RESTART_SEQUENCE = /^alter sequence (\w+)\.(\w+) restart$/;

/** Wraps a function that runs a test's SQL on the coordinator, for the statements that concern the state of a node. */
export function adaptSqlToCitus<Rows>(run: (text: string) => Promise<Rows>, url: string) {
  return (text: string) => {
    if (text.includes("wait_event")) return runOnEachServer(text, new URL(url).pathname);
    const [, schema, name, lastValue = 0] = SETVAL.exec(text) ?? RESTART_SEQUENCE.exec(text) ?? [];
    return run(schema ? renderNodeSequenceUpdate(schema, name, Number(lastValue)) : text);
  };
}
