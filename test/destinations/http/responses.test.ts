import { createServer, type Socket } from "node:net";
import { gzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import { connectTcp } from "../../../src/destinations/http/happy-eyeballs.ts";
import { parseRetryAfter } from "../../../src/destinations/http/retry-after.ts";
import { createSender } from "./sender.ts";
import { listen, startHttpServer, startRawServer } from "./servers.ts";

const OK = "HTTP/1.1 200 OK\r\n";
const ACCEPTED = { responseStatus: 200, failureKind: null, error: null };

async function postWithRawResponse(raw: string | Buffer, responseChars = 4096) {
  const server = await startRawServer((socket) => socket.end(raw));
  return createSender({}, { responseChars }).post(server.url);
}

const buildResponse = (body: string | Buffer, headers = "") =>
  Buffer.concat([Buffer.from(`${OK}${headers}content-length: ${Buffer.byteLength(body)}\r\n\r\n`), Buffer.from(body)]);

function writeRepeatedly(socket: Socket, text: string) {
  const timer = setInterval(() => socket.write(text), 10);
  socket.on("close", () => clearInterval(timer));
}

test("the request has the input path, headers and body, plus only the headers that HTTP requires", async () => {
  const server = await startHttpServer();
  const body = Buffer.from('{"a":"é😀"}');
  const headers = Object.freeze(["webhook-id", "1"]) as string[];
  const result = await createSender().post(`${server.url}a%20b?sp=%2Fa%2Fb`, { headers, body });
  expect(result).toMatchObject({ responseStatus: 204, responseBody: null, responseTruncated: false, error: null });
  expect(server.requests).toEqual([
    {
      url: "/a%20b?sp=%2Fa%2Fb",
      body,
      headers: {
        host: `127.0.0.1:${server.port}`,
        connection: "keep-alive",
        "webhook-id": "1",
        "content-length": "14",
      },
    },
  ]);
});

describe("bodies", () => {
  test("bytes that are not text are replaced", async () => {
    const result = await postWithRawResponse(
      buildResponse(Buffer.from([0x00, 0xff, 0x1f, 0x8b, 0x1b, 0x09, 0x0d, 0x0a, 0x41])),
    );
    expect(result).toMatchObject({
      ...ACCEPTED,
      responseBody: `${"\ufffd".repeat(5)}\t\r\nA`,
      responseTruncated: false,
    });
  });

  test.each([
    ["abcd", "abcd", false],
    ["abcde", "abcd", true],
    ["abc😀", "abc", true],
    ["ab😀c", "ab😀", true],
    ["語".repeat(9000), "語語語語", true],
  ])("a body is truncated at a character boundary (%#)", async (body, responseBody, responseTruncated) => {
    expect(await postWithRawResponse(buildResponse(body), 4)).toMatchObject({ responseBody, responseTruncated });
  });

  test("a 200 with a content-length of 50 MB is accepted without reading the whole body", async () => {
    const server = await startRawServer((socket) =>
      socket.write(`${OK}content-length: 50000000\r\n\r\n${"x".repeat(20_000)}`),
    );
    const result = await createSender().post(server.url, { timeoutMs: 600_000 });
    expect(result).toMatchObject({ ...ACCEPTED, responseBody: "x".repeat(4096), responseTruncated: true });
    await expect.poll(() => server.openSockets.size).toBe(0);
  });

  test("a 200 with an endless body is delivered", async () => {
    const server = await startRawServer((socket) => {
      socket.write(`${OK}transfer-encoding: chunked\r\n\r\n`);
      writeRepeatedly(socket, `1000\r\n${"x".repeat(4096)}\r\n`);
    });
    const result = await createSender().post(server.url, { timeoutMs: 600_000 });
    expect(result).toMatchObject({ ...ACCEPTED, responseTruncated: true });
  });

  test("a gzip body is not decompressed", async () => {
    const result = await postWithRawResponse(
      buildResponse(gzipSync("inflated ".repeat(100_000)), "content-encoding: gzip\r\n"),
    );
    expect(result).toMatchObject({ ...ACCEPTED, responseTruncated: false });
    expect(result.responseBody).not.toContain("inflated inflated");
  });

  test("a response is accepted if the receiver closes with 64 KiB unread", async () => {
    for (const raw of [buildResponse("x".repeat(65_536), "connection: close\r\n"), `${OK}\r\n${"x".repeat(65_536)}`]) {
      for (let round = 0; round < 10; round++) expect(await postWithRawResponse(raw)).toMatchObject(ACCEPTED);
    }
  });

  test("the status decides the result if the body is incomplete", async () => {
    const result = await postWithRawResponse(`${OK}content-length: 100\r\n\r\nhalf`);
    expect(result).toMatchObject({ ...ACCEPTED, responseBody: "half", responseTruncated: true });
  });

  test("a receiver that accepts before reading the request still receives the whole body", async () => {
    let received = 0;
    const server = await listen(
      createServer((socket) => {
        socket.write(`${OK}content-length: 0\r\n\r\n`);
        setTimeout(
          () =>
            socket.on("data", (data) => {
              received += data.length;
            }),
          200,
        );
      }),
    );
    const sender = createSender();
    expect(await sender.post(server.url, { body: Buffer.alloc(32 << 20) })).toMatchObject(ACCEPTED);
    await sender.close();
    await expect.poll(() => received).toBeGreaterThan(32 << 20);
  });
});

describe("charsets", () => {
  const encodeLatin1 = (text: string) => Buffer.from(text, "latin1");
  const meta = '<meta http-equiv="Content-Type" content="text/html; charset=windows-1251">';
  const xml = '<?xml version="1.0" encoding="ISO-8859-1"?>';

  test.each([
    ["text/plain; charset=ISO-8859-1", encodeLatin1("ung\xfcltig"), "ungültig"],
    ['text/plain;Charset="windows-1252"', encodeLatin1("\x80 5"), "€ 5"],
    ["text/html; charset=Shift_JIS", Buffer.from("83478389815b", "hex"), "エラー"],
    ["text/plain; charset=utf-16le", Buffer.from("é!", "utf16le"), "é!"],
    ["text/plain", Buffer.from("\ufeffé!", "utf16le"), "é!"],
    ["text/plain; charset=iso-8859-1", Buffer.from("\ufeffé"), "é"],
    ["text/html", encodeLatin1(`${meta}\xed\xe5\xf2`), `${meta}нет`],
    ["text/xml", encodeLatin1(`${xml}\xe9`), `${xml}é`],
    ["application/json", Buffer.from('"<meta charset=gbk>é"'), '"<meta charset=gbk>é"'],
    ["text/plain; charset=unknown", Buffer.from("é"), "é"],
  ])("%s is decoded (%#)", async (contentType, body, responseBody) => {
    const result = await postWithRawResponse(buildResponse(body, `content-type: ${contentType}\r\n`));
    expect(result).toMatchObject({ ...ACCEPTED, responseBody });
  });
});

describe("a response that the strict parser rejects", () => {
  test.each([
    ["a control character in a value", `${OK}set-cookie: a=\x01\r\ncontent-length: 0\r\n\r\n`],
    ["line feeds without carriage returns", "HTTP/1.1 200 OK\nserver: a\ncontent-length: 0\n\n"],
    ["a folded header", `${OK}x-policy: a\r\n b\r\ncontent-length: 0\r\n\r\n`],
    ["a space in a name", `${OK}x powered by: a\r\ncontent-length: 0\r\n\r\n`],
    ["a line without a colon", `${OK}warning\r\ncontent-length: 0\r\n\r\n`],
    ["two content-length headers", `${OK}content-length: 2\r\ncontent-length: 2\r\n\r\nok`],
    ["two framing headers", `${OK}content-length: 5\r\ntransfer-encoding: chunked\r\n\r\n0\r\n\r\n`],
    ["70,000 bytes of headers", `${OK}x: ${"x".repeat(70_000)}\r\n\r\n`],
    ["an interim response first", `HTTP/1.1 102 Processing\r\n\r\n${OK}a b: c\r\n\r\n`],
  ])("is accepted with %s, and its socket is not reused", async (_, raw) => {
    const server = await startRawServer((socket) => socket.write(raw));
    const { post } = createSender();
    for (let round = 0; round < 2; round++) expect(await post(server.url)).toMatchObject(ACCEPTED);
    expect(server.getConnectionCount()).toBe(2);
  });

  test("keeps an error status, its headers and its body, also on a reused socket", async () => {
    const malformed = "HTTP/1.1 429 Slow\r\na b: c\r\nRetry-After: 7\r\ncontent-length: 4\r\n\r\nwait";
    const server = await startRawServer((socket, count) => socket.write(count === 1 ? buildResponse("") : malformed));
    const { post } = createSender();
    await post(server.url);
    expect(await post(server.url)).toMatchObject({
      responseStatus: 429,
      failureKind: "http_error",
      retryAfterMs: 7000,
      responseBody: "wait",
      responseTruncated: false,
    });
    expect(server.getConnectionCount()).toBe(1);
  });

  test("is not accepted if the request body was still being written", async () => {
    const server = await listen(createServer((socket) => socket.write(`${OK}a b: c\r\n\r\n`)));
    const result = await createSender().post(server.url, { body: Buffer.alloc(32 << 20) });
    expect(result).toMatchObject({ responseStatus: null, failureKind: "dispatch_error" });
  });

  test("an unrequested 100 Continue is ignored, wherever the packets split it", async () => {
    const raw = `HTTP/1.1 100 Continue\r\n\r\n`.repeat(2) + buildResponse("HTTP/1.1 100");
    let clientSocket: Socket;
    const connect = async (...args: Parameters<typeof connectTcp>) => (clientSocket = await connectTcp(...args));
    const { post } = createSender({}, { connect });
    for (const splitIndex of [5, 11, 12, 24, 25, 36, 50, raw.length - 12]) {
      const server = await startRawServer(async (socket) => {
        socket.setNoDelay().write(raw.slice(0, splitIndex));
        await vi.waitUntil(() => clientSocket.bytesRead === splitIndex, { interval: 1, timeout: 30_000 });
        socket.write(raw.slice(splitIndex));
      });
      expect(await post(server.url)).toMatchObject({ ...ACCEPTED, responseBody: "HTTP/1.1 100" });
    }
  });
});

describe("failures", () => {
  test.each([
    [
      "HTTP/1.1 503 \x1b[2J\r\n\r\nbusy",
      { failureKind: "http_error", responseBody: "busy", error: "HTTP 503 Service Unavailable" },
    ],
    ["SSH-2.0-OpenSSH\r\n", { failureKind: "dispatch_error", error: "The response is not valid HTTP" }],
    ["", { failureKind: "dispatch_error", error: "The connection was closed without a valid response" }],
    ["HTTP/1.1 101 Up\r\nconnection: upgrade\r\nupgrade: x\r\n\r\n", { failureKind: "dispatch_error" }],
    [`HTTP/1.1 103 Early Hints\r\nx: ${"x".repeat(70_000)}\r\n\r\n`, { error: "The response's headers are too large" }],
  ])("each has a descriptive error message (%#)", async (raw, expected) => {
    expect(await postWithRawResponse(raw)).toMatchObject({ ...expected, isLocalError: false });
  });

  test("a redirect is not followed", async () => {
    const redirectTarget = await startHttpServer();
    const result = await postWithRawResponse(`HTTP/1.1 307 Go\r\nlocation: ${redirectTarget.url}\r\n\r\n`);
    expect(result).toMatchObject({ responseStatus: 307, error: expect.stringContaining("not followed") });
    expect(redirectTarget.getConnectionCount()).toBe(0);
  });

  test("a header that cannot be sent fails the request, and is not quoted", async () => {
    const result = await createSender().post((await startHttpServer()).url, { headers: ["x-token", "a\r\nb"] });
    expect(result.error).toBe("The request has an invalid header");
  });
});

describe("timeoutMs", () => {
  const buildTimeoutResult = (stage: string) => ({
    responseStatus: null,
    error: `Timed out after 1000 ms waiting for ${stage}`,
  });

  test.each([
    ["an unresponsive receiver", "", "", buildTimeoutResult("the response")],
    ["slowly sent headers", `${OK}x: `, "x", buildTimeoutResult("the response")],
    ["endless 102s", "", "HTTP/1.1 102 Processing\r\n\r\n", buildTimeoutResult("the response")],
    ["a slowly sent body", `${OK}content-length: 9999\r\n\r\n`, "x", { ...ACCEPTED, responseTruncated: true }],
  ])("ends %s and closes the socket", async (_, start, repeatedChunk, expected) => {
    const server = await startRawServer((socket) => {
      socket.write(start);
      writeRepeatedly(socket, repeatedChunk);
    });
    const result = await createSender().post(server.url, { timeoutMs: 1000 });
    expect(result).toMatchObject({ ...expected, isLocalError: false });
    expect(result.latencyMs).toBeGreaterThanOrEqual(1000);
    await expect.poll(() => server.openSockets.size).toBe(0);
  });

  test("ends a TLS handshake that never finishes and closes the socket", async () => {
    const server = await listen(
      createServer((socket) => socket.resume()),
      "https",
    );
    expect(await createSender().post(server.url, { timeoutMs: 1000 })).toMatchObject(
      buildTimeoutResult("the TLS handshake"),
    );
    await expect.poll(() => server.openSockets.size).toBe(0);
  });

  test("applies to each request separately", async () => {
    const { url } = await startRawServer(() => {});
    const { post } = createSender();
    void post(url, { timeoutMs: 600_000 });
    const first = post(url, { timeoutMs: 300 });
    await post(url, { timeoutMs: 100 });
    for (const result of await Promise.all([first, post(url, { timeoutMs: 300 })])) {
      expect(result.latencyMs).toBeGreaterThanOrEqual(300);
    }
  });

  test("prevents sending after the process was suspended for longer", async () => {
    const server = await startHttpServer();
    const { post } = createSender();
    await post(server.url);
    const pendingResult = post(server.url, { timeoutMs: 20 });
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
    expect((await pendingResult).error).toMatch(/^Timed out/);
    await expect.poll(() => server.openSockets.size).toBe(0);
    expect(server.requests).toHaveLength(1);
  });
});

describe("Retry-After", () => {
  test.each([
    ["120", 120_000],
    ["0", 0],
    ["9".repeat(30), Number.MAX_SAFE_INTEGER],
    ["Wed, 06 Jan 2027 00:01:00 GMT", 60_000],
    ["Wednesday, 06-Jan-27 00:01:00 GMT", 60_000],
    ["Wed Jan  6 00:01:00 2027", 60_000],
    ["Tue, 05 Jan 2027 00:00:00 GMT", 0],
    ...["-3", "1.5", "1e3", "", "soon", "2027-01-07", "Wed, 66 Jan 2027 00:01:00 GMT"].map(
      (text) => [text, null] as const,
    ),
  ])("%s is parsed as %s", (text, expected) => {
    expect(parseRetryAfter(text, Date.UTC(2027, 0, 6))).toBe(expected);
  });

  test("is case-insensitive, and ignored if repeated", async () => {
    const result = await postWithRawResponse(`${OK}RETRY-After: 7\r\nWebhook-Challenge-Response: v1,x\r\n\r\n`);
    expect(result).toMatchObject({ retryAfterMs: 7000, challengeResponse: "v1,x" });
    expect((await postWithRawResponse(`${OK}retry-after: 7\r\nretry-after: 8\r\n\r\n`)).retryAfterMs).toBeNull();
  });
});
