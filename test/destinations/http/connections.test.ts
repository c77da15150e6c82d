import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { connectTcp } from "../../../src/destinations/http/happy-eyeballs.ts";
import { createRecordingSender, createSender } from "./sender.ts";
import { createLookup, createSystemError, neverResolve, startHttpServer, startRawServer } from "./servers.ts";

const NO_CONTENT = "HTTP/1.1 204 No Content\r\n\r\n";

describe("keep-alive", () => {
  test("endpoints on one origin share a socket", async () => {
    const server = await startHttpServer();
    const { post } = createSender();
    for (const path of ["a", "b", "a"]) await post(server.url + path);
    expect([server.requests.length, server.getConnectionCount()]).toEqual([3, 1]);
  });

  test.each(["destroy", "resetAndDestroy"] as const)(
    "a request is resent once if its reused socket closes (%s)",
    async (close) => {
      const server = await startRawServer((socket, count) =>
        count === 1 ? socket.write(NO_CONTENT) : socket[close](),
      );
      const { post } = createSender();
      await Promise.all([post(server.url), post(server.url)]);
      expect(await post(server.url)).toMatchObject({ responseStatus: 204, error: null });
      expect(server.getConnectionCount()).toBe(3);
    },
  );

  test("a request is not resent a second time", async () => {
    let requests = 0;
    const server = await startRawServer((socket) => (++requests === 1 ? socket.write(NO_CONTENT) : socket.destroy()));
    const { post } = createSender();
    await post(server.url);
    expect((await post(server.url)).failureKind).toBe("dispatch_error");
    expect(requests).toBe(3);
  });

  test.each([
    ["had started its response", (socket) => socket.end("HTTP/1.1 2")],
    [
      "closed the socket after more than a second",
      (socket) => {
        const clock = vi.spyOn(performance, "now").mockReturnValue(performance.now() + 1100);
        onTestFinished(() => clock.mockRestore());
        socket.destroy();
      },
    ],
  ])("nothing is resent to a receiver that %s", async (_, abortResponse) => {
    const server = await startRawServer((socket, count) =>
      count === 1 ? socket.write(NO_CONTENT) : abortResponse(socket),
    );
    const { post } = createSender();
    await post(server.url);
    expect((await post(server.url)).failureKind).toBe("dispatch_error");
    expect(server.getConnectionCount()).toBe(1);
  });

  test("an unsolicited response is never matched to the next request", async () => {
    const server = await startRawServer((socket) =>
      socket.write(`HTTP/1.1 500 No\r\ncontent-length: 0\r\n\r\n${NO_CONTENT}`),
    );
    const { post } = createSender();
    for (let round = 0; round < 5; round++) expect((await post(server.url)).responseStatus).toBe(500);
  });

  test("hundreds of hanging requests do not delay another endpoint on the same origin", async () => {
    const server = await startHttpServer((request, response) => request.url === "/healthy" && response.end());
    const { post } = createSender();
    for (let count = 0; count < 300; count++) void post(`${server.url}hangs`, { timeoutMs: 600_000 });
    await expect.poll(() => server.requests.length).toBe(300);
    expect((await post(`${server.url}healthy`)).responseStatus).toBe(200);
  });

  test("10,000 origins leave at most 1,000 sockets open", { timeout: 180_000 }, async () => {
    const server = await startRawServer((socket) => socket.write(NO_CONTENT));
    const { post } = createSender();
    let maxOpenCount = 0;
    for (let batch = 0; batch < 200; batch++) {
      const origins = Array.from({ length: 50 }, (_, index) => `http://h${batch}-${index}.test:${server.port}/`);
      const results = await Promise.all(origins.map((url) => post(url)));
      expect(results.filter(({ error }) => error)).toEqual([]);
      maxOpenCount = Math.max(maxOpenCount, server.openSockets.size);
    }
    expect(server.getConnectionCount()).toBe(10_000);
    // The server observes each close with a delay.
    expect(maxOpenCount).toBeLessThanOrEqual(1_100);
  });
});

describe("the pool", () => {
  test("a busy endpoint follows a changed DNS record within 60 s", async () => {
    const [oldServer, newServer] = [await startHttpServer(), await startHttpServer()];
    const ports = { "127.0.0.2": oldServer.port, "127.0.0.3": newServer.port };
    let record = "127.0.0.2";
    let offsetMs = 0;
    const readClock = performance.now.bind(performance);
    const clock = vi.spyOn(performance, "now").mockImplementation(() => readClock() + offsetMs);
    onTestFinished(() => clock.mockRestore());
    const connect = (address, _, signal) => connectTcp("127.0.0.1", ports[address], signal);
    const { post } = createSender({ lookup: createLookup(() => [record]) }, { connect });
    for (; offsetMs < 100_000; offsetMs += 7_000) {
      await post("http://moving.test/");
      record = "127.0.0.3";
    }
    expect(oldServer.requests.length).toBeLessThanOrEqual(9);
    expect(oldServer.requests.length + newServer.requests.length).toBe(15);
    expect([oldServer.getConnectionCount(), newServer.getConnectionCount()]).toEqual([1, 1]);
  });

  test("keeps maxOpenConnections sockets, and closes idle ones as busy ones need the capacity", async () => {
    const server = await startHttpServer((request, response) => request.url === "/" && response.end());
    const { post } = createSender({}, { maxOpenConnections: 6 });
    for (let index = 0; index < 12; index++) await post(`http://h${index % 6}.test:${server.port}/`);
    expect(server.getConnectionCount()).toBe(6);
    for (let index = 0; index < 4; index++) void post(`${server.url}hangs`);
    await expect.poll(() => server.requests.length).toBe(16);
    await expect.poll(() => server.openSockets.size).toBe(6);
    for (let index = 0; index < 4; index++) void post(`${server.url}hangs`);
    await expect.poll(() => server.requests.length).toBe(20);
    await expect.poll(() => server.openSockets.size).toBe(8);
  });
});

describe("several addresses", () => {
  const lookup = createLookup(() => ["127.0.0.2", "127.0.0.3"]);

  test.each(["127.0.0.2", "127.0.0.3"])(
    "%s connects after 300 ms while the other address never responds",
    async (reachable) => {
      const server = await startHttpServer();
      const aborted: string[] = [];
      const connect = async (address: string, _: number, signal: AbortSignal) => {
        signal.addEventListener("abort", () => aborted.push(address));
        await (address === reachable ? new Promise((resolve) => setTimeout(resolve, 300)) : neverResolve());
        return connectTcp("127.0.0.1", server.port, signal);
      };
      expect((await createSender({ lookup }, { connect }).post("http://far.test/")).responseStatus).toBe(204);
      expect(aborted).toHaveLength(1);
      expect(aborted).not.toContain(reachable);
    },
  );

  test("address families alternate, and at most 8 addresses are dialed", async () => {
    const addresses = ["::1", ...Array.from({ length: 20 }, (_, index) => `127.0.0.${index + 1}`)].reverse();
    const { post, dialedAddresses } = createRecordingSender({
      allowPrivate: true,
      lookup: createLookup(() => addresses),
    });
    expect((await post("https://many.test/")).error).toBe("The connection was refused (ECONNREFUSED)");
    expect(dialedAddresses.slice(0, 3)).toEqual(["127.0.0.20 443", "::1 443", "127.0.0.19 443"]);
    expect(dialedAddresses).toHaveLength(8);
  });
});

test.each([
  ["EMFILE", "127.0.0.1", true],
  ["EADDRNOTAVAIL", "127.0.0.1", true],
  ["EADDRNOTAVAIL", "::1", false],
  ["EHOSTUNREACH", "127.0.0.1", false],
])("%s when dialing %s sets isLocalError: %s", async (code, address, isLocalError) => {
  const connect = () => Promise.reject(createSystemError(code, { address }));
  expect(await createSender({}, { connect }).post("http://a.test/")).toMatchObject({ isLocalError });
});

describe("close", () => {
  test("ends requests in flight and later requests with isLocalError, and closes every socket", async () => {
    const server = await startHttpServer((request, response) => request.url === "/idle" && response.end());
    const { post, close } = createSender({ lookup: createLookup(neverResolve) });
    const inFlight = [post(server.url), post("http://unresolved.test/")];
    await post(`${server.url}idle`);
    await expect.poll(() => server.requests.length).toBe(2);
    await close();
    for (const result of await Promise.all([...inFlight, post(server.url)])) {
      expect(result).toMatchObject({ failureKind: "dispatch_error", isLocalError: true });
    }
    await expect.poll(() => server.openSockets.size).toBe(0);
    expect(server.getConnectionCount()).toBe(2);
  });

  test.each(["", "route('hangs').post([], body, 600000, () => {}); await transport.close();"])(
    "a process exits once no request is in flight (%#)",
    async (closeMode) => {
      const server = await startHttpServer(
        (request, response) => request.url === "/" && response.setHeader("keep-alive", "timeout=600").end(),
      );
      const script = `
        import { createTransport } from "./src/destinations/http/http-transport.ts";
        const transport = createTransport({ network: { allowPrivate: true }, responseChars: 1 });
        const route = (path) => transport.createRoute({ url: "${server.url}" + path });
        const body = Buffer.from("{}");
        console.log((await new Promise((done) => route("").post([], body, 600000, done))).responseStatus + "");
        ${closeMode}`;
      const flags = ["--input-type=module", "--eval", script];
      expect((await promisify(execFile)(process.execPath, flags, { timeout: 50_000 })).stdout).toBe("200\n");
    },
  );
});
