import { expect, test, vi } from "vitest";
import { createRecordingSender } from "./sender.ts";
import { neverResolve } from "./servers.ts";

function createCustomClientSender(respond, network = { allowPrivate: true }) {
  const httpClient = { post: vi.fn(respond) };
  return { httpClient, ...createRecordingSender(network, { httpClient, responseChars: 4 }) };
}

test("httpClient receives the request, and its result is processed like a built-in response", async () => {
  const headers = { "retry-after": "3", "webhook-challenge-response": "v1,x" };
  const { post, httpClient, dialedAddresses } = createCustomClientSender(async () => ({
    success: false,
    statusCode: 429,
    body: "a\0cde",
    headers,
  }));
  expect(await post("https://a.test/h", { headers: ["a", "1", "b", "2"], body: Buffer.from('"é"') })).toMatchObject({
    responseStatus: 429,
    responseBody: "a\ufffdcd",
    responseTruncated: true,
    failureKind: "http_error",
    retryAfterMs: 3000,
    challengeResponse: "v1,x",
  });
  expect(httpClient.post).toHaveBeenCalledWith("https://a.test/h", { a: "1", b: "2" }, '"é"', expect.any(Number));
  expect(dialedAddresses).toEqual([]);
});

test.each([
  [{ success: true, statusCode: 202 }, null],
  [{ success: true }, null],
  [{ success: true, statusCode: 500 }, "http_error"],
  [{ success: false, statusCode: 200 }, "dispatch_error"],
  [{ success: false, error: "no route" }, "dispatch_error"],
  [undefined, "dispatch_error"],
])("%j has the failure kind %s", async (result, failureKind) => {
  expect(await createCustomClientSender(async () => result).post("https://a.test/")).toMatchObject({ failureKind });
});

test("header values are redacted from the errors of httpClient", async () => {
  const { post } = createCustomClientSender(() => {
    throw new Error("bad token s3cr3t-t0ken\0");
  });
  const result = await post("https://a.test/", { headers: ["authorization", "Bearer s3cr3t-t0ken"] });
  expect(result.error).toBe("bad token ********\ufffd");
});

test("httpClient is not called for a rejected address", async () => {
  const { post, httpClient } = createCustomClientSender(neverResolve, { allowPrivate: false });
  expect(await post("https://a.test/")).toMatchObject({ validationReason: "loopback", resolvedIp: "127.0.0.1" });
  expect(httpClient.post).not.toHaveBeenCalled();
});

test("a call that never settles ends at timeoutMs, or at close", async () => {
  const { post, close } = createCustomClientSender(neverResolve);
  const pendingResult = post("https://a.test/");
  expect((await post("https://a.test/", { timeoutMs: 50 })).error).toBe("Timed out after 50 ms");
  await close();
  expect((await pendingResult).isLocalError).toBe(true);
});
