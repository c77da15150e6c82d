import { once } from "node:events";
import { request } from "node:http";
import { afterEach, expect, test, vi } from "vitest";
import { ConcurrencyLimiter } from "../../src/http/concurrency-limiter.ts";
import { startApi } from "./support.ts";

const LIMITS = { perTenant: 3, shared: 4, total: 5, maxWaitingPerTenant: 2, waitTimeoutMs: 1_000 };

afterEach(() => vi.useRealTimers());

test("a free slot is assigned to the tenant with the fewest active requests, and the total is never exceeded", async () => {
  vi.useFakeTimers();
  const limiter = new ConcurrencyLimiter(LIMITS);
  const started = [];
  const releases = [];
  for (const tenant of ["a", "a", "a", "a", "b", "b", "c", "d"]) {
    void limiter.acquire(tenant).then((release) => started.push(tenant) && releases.push(release));
  }
  const getStartOrder = async () => (await vi.advanceTimersByTimeAsync(0)) && started.join("");
  expect(await getStartOrder()).toBe("aaabc");
  releases[0]();
  releases[0]();
  expect(await getStartOrder()).toBe("aaabcd");
  for (const index of [4, 5]) releases[index]();
  expect(await getStartOrder()).toBe("aaabcdb");
  releases[3]();
  expect(await getStartOrder()).toBe("aaabcdba");
});

test("a request is rejected when its tenant's queue is full or its wait times out", async () => {
  vi.useFakeTimers();
  const limiter = new ConcurrencyLimiter({ ...LIMITS, perTenant: 1 });
  const release = await limiter.acquire("a");
  const waiting = Promise.allSettled([limiter.acquire("a"), limiter.acquire("a")]);
  await expect(limiter.acquire("a")).rejects.toMatchObject({ code: "RATE_LIMITED" });
  await vi.advanceTimersByTimeAsync(LIMITS.waitTimeoutMs);
  expect(await waiting).toMatchObject([{ reason: { code: "RATE_LIMITED" } }, { reason: { code: "RATE_LIMITED" } }]);
  release();
  await expect(limiter.acquire("a")).resolves.toBeTypeOf("function");
});

/** One slot for each tenant, and an event that is larger than the socket buffers. */
async function startApiWithLargeEvent() {
  const api = await startApi({ tenants: { maxConcurrentRequests: 1 } }, { limits: { bodyBytes: 20_000_000 } });
  const { id } = await api.hooks.send({ tenantId: "acme", type: "a", data: "x".repeat(16_000_000) });
  const { token } = await api.handler.createToken({ tenantId: "acme" });
  return { ...api, url: `${api.base}/v1/events/${id}`, headers: { authorization: `Bearer ${token}` } };
}

test("an unread response delays only its own tenant, until the client disconnects", async () => {
  const { acme, operator, createTenantClient, url, headers } = await startApiWithLargeEvent();
  const [unread] = await once(request(url, { headers }).end(), "response");
  const onResponse = vi.fn(({ status }) => status);
  const waiting = acme("GET /v1/session").then(onResponse);
  for (const call of [await createTenantClient("globex"), operator]) {
    expect((await call("GET /v1/session")).status).toBe(200);
  }
  expect(onResponse).not.toHaveBeenCalled();
  unread.destroy();
  expect(await waiting).toBe(200);
});

test("under a Fetch server, reading, cancelling, HEAD and the send timeout each release the slot", async () => {
  const { handler, url, headers } = await startApiWithLargeEvent();
  const fetchEvent = (method = "GET") => handler.fetch(new Request(url, { method, headers }));
  expect((await (await fetchEvent()).json()).body.length).toBeGreaterThan(16_000_000);
  await (await fetchEvent()).body.cancel();
  expect((await fetchEvent("HEAD")).status).toBe(200);

  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const unread = await fetchEvent();
  expect(unread.status).toBe(200);
  const waiting = fetchEvent();
  await vi.waitUntil(() => vi.getTimerCount() >= 2);
  await vi.advanceTimersByTimeAsync(10_000);
  expect((await waiting).status).toBe(429);
  await vi.advanceTimersByTimeAsync(50_000);
  await expect(unread.text()).rejects.toThrow("did not read");
  expect((await fetchEvent()).status).toBe(200);
});
