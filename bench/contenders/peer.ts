import { createHmac, createSecretKey, type KeyObject, randomUUID } from "node:crypto";
import type pg from "pg";
import { Agent, request } from "undici";
import type { OrderEvent, Sender, Setup } from "./contender.ts";
import { createApplicationPool, createOrderPublisher } from "./orders.ts";
import { lookupStub } from "./resolver-stub.ts";

/** The delivery of one event to one endpoint. The body is text, which is cheaper for a queue than nested JSON. */
export interface Job {
  endpoint: number;
  id: string;
  body: string;
  /** The tenant, if the peer is tuned for isolation. */
  group?: string;
}

export interface JobQueue {
  add(job: Job): Promise<unknown>;
  addMany(jobs: Job[]): Promise<unknown>;
  addInTransaction?(job: Job, tx: pg.PoolClient): Promise<unknown>;
  work(deliver: (job: Job) => Promise<void>): Promise<unknown>;
}

const TIMEOUT_MS = 10_000;

/** A minimal webhook sender on a job queue: endpoints in memory, an HMAC, and undici's `request()`. */
export function createPeerSender(queue: JobQueue, { databaseUrl, ca, tuning }: Setup): Sender {
  const endpoints: { url: URL; key: KeyObject }[] = [];
  const endpointsByTenant = new Map<string, number[]>();
  const dispatcher = new Agent({
    headersTimeout: TIMEOUT_MS,
    bodyTimeout: TIMEOUT_MS,
    connect: { ca, lookup: lookupStub },
  });
  const pool = createApplicationPool(databaseUrl);

  function createJobs({ tenantId, type, data }: OrderEvent): Job[] {
    const id = randomUUID();
    const body = JSON.stringify({ type, timestamp: new Date().toISOString(), data });
    const group = tuning === "isolation" ? tenantId : undefined;
    return (endpointsByTenant.get(tenantId) ?? []).map((endpoint) => ({ endpoint, id, body, group }));
  }

  async function deliver({ endpoint, id, body }: Job): Promise<void> {
    const { url, key } = endpoints[endpoint] as (typeof endpoints)[number];
    const timestamp = String(Math.floor(Date.now() / 1000));
    const signature = createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64");
    const headers = {
      "content-type": "application/json",
      "webhook-id": id,
      "webhook-timestamp": timestamp,
      "webhook-signature": `v1,${signature}`,
    };
    const response = await request(url, { method: "POST", headers, body, dispatcher });
    await response.body.dump();
    if (response.statusCode >= 300) throw new Error(`The receiver responded with status ${response.statusCode}.`);
  }

  const { addInTransaction } = queue;
  async function sendInTransaction(event: OrderEvent, tx: object): Promise<void> {
    for (const job of createJobs(event)) await addInTransaction?.(job, tx as pg.PoolClient);
  }

  return {
    addEndpoints: async (targets) =>
      targets.map(({ tenantId, url, secret }) => {
        const key = createSecretKey(secret.slice("whsec_".length), "base64");
        const endpoint = endpoints.push({ url: new URL(url), key }) - 1;
        endpointsByTenant.getOrInsert(tenantId, []).push(endpoint);
        return String(endpoint);
      }),
    async send(event) {
      const jobs = createJobs(event);
      const first = jobs[0] as Job;
      await (jobs.length === 1 ? queue.add(first) : queue.addMany(jobs));
      return first.id;
    },
    sendMany: (events) => queue.addMany(events.flatMap(createJobs)),
    ...(addInTransaction && { sendInTransaction, sendWithOrder: createOrderPublisher(pool, sendInTransaction) }),
    analyze: () => pool.query("analyze"),
    start: () => queue.work(deliver),
  };
}
