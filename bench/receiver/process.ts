import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { createServer as createTlsServer } from "node:tls";
import { exposeMethods } from "../../test/support/remote.ts";
import { spreadUniformly } from "../harness/statistics.ts";
import { getMonotonicTime } from "../harness/time.ts";
import { type Request, readRequests } from "./requests.ts";
import { hasValidSignature } from "./signatures.ts";
import { HOST_DOMAIN } from "./targets.ts";

const PORT_COUNT = 20;
const VERIFY_ONE_IN = 97;
const STALL_TIMEOUT_MS = 60_000;
const POLL_INTERVAL_MS = 20;
const INTERNET_ERROR_RATE = 0.05;
const ACCEPTED = Buffer.from("HTTP/1.1 204 No Content\r\nkeep-alive: timeout=60\r\n\r\n");
const UNAVAILABLE = Buffer.from(
  "HTTP/1.1 503 Service Unavailable\r\nkeep-alive: timeout=60\r\ncontent-length: 0\r\n\r\n",
);
const BATCH_MEMBER_START = Buffer.from('{"id":"');
const EVENT_ID_LENGTH = 36;
const WEBHOOK_ID = /\r\nwebhook-id: ([^\r]+)/i;

const delivered = new Set<string>();
/** The time at which each distinct delivery was accepted, in order. */
const acceptedAt: number[] = [];
/** The distinct deliveries that `internet` endpoints have received, accepted or not. */
const attempted = new Set<string>();
const flakyRequests = new Map<string, number>();
let ed25519Endpoints = new Map<string, string>();
let arrivals: Map<string, number> | null = null;
let requestCount = 0;
let invalidSignatureCount = 0;
let hangingCount = 0;
let isHanging = false;
let pem: string | undefined;

function recordDelivery(path: string, id: string, arrivedAt: number): void {
  if (delivered.add(id + path).size === acceptedAt.length) return;
  acceptedAt.push(arrivedAt);
  arrivals?.set(id, arrivedAt);
}

function accept(socket: Socket, path: string, id: string): void {
  const arrivedAt = getMonotonicTime();
  socket.write(ACCEPTED);
  recordDelivery(path, id, arrivedAt);
}

/** Finds the event ids without parsing the body, which works because the events' data has no member `id`. */
function acceptBatch(socket: Socket, path: string, body: Buffer): void {
  const arrivedAt = getMonotonicTime();
  socket.write(ACCEPTED);
  for (let index = body.indexOf(BATCH_MEMBER_START); index !== -1; index = body.indexOf(BATCH_MEMBER_START, index)) {
    index += BATCH_MEMBER_START.length;
    recordDelivery(path, body.toString("latin1", index, index + EVENT_ID_LENGTH), arrivedAt);
  }
}

function handleRequest(socket: Socket, request: Request): void {
  const path = request.head.slice("POST ".length, request.head.indexOf(" HTTP/"));
  const id = WEBHOOK_ID.exec(request.head)?.[1] ?? "";
  if (requestCount++ % VERIFY_ONE_IN === 0 && !hasValidSignature(request, path, id, ed25519Endpoints.get(path)))
    invalidSignatureCount++;
  if (id.startsWith("batch_")) acceptBatch(socket, path, Buffer.concat(request.body));
  else if (path.startsWith("/ok/")) accept(socket, path, id);
  else if (path.startsWith("/slow/")) setTimeout(accept, 100, socket, path, id);
  else if (path.startsWith("/varied/")) {
    const endpointNumber = Number(path.slice("/varied/".length));
    setTimeout(accept, 100 + 900 * spreadUniformly(endpointNumber), socket, path, id);
  } else if (path.startsWith("/internet/")) {
    attempted.add(id + path);
    const respond =
      Math.random() < INTERNET_ERROR_RATE ? () => socket.write(UNAVAILABLE) : () => accept(socket, path, id);
    setTimeout(respond, 20 * 100 ** spreadUniformly(requestCount));
  } else if (path.startsWith("/degrading/") && !isHanging) setTimeout(accept, 20, socket, path, id);
  else if (path.startsWith("/flaky/")) {
    const requestNumber = (flakyRequests.get(path) ?? 0) + 1;
    flakyRequests.set(path, requestNumber);
    if (requestNumber % 5 === 0) socket.write(UNAVAILABLE);
    else accept(socket, path, id);
  } else hangingCount++;
}

/** Returns a private key followed by its self-signed certificate, as PEM. */
function getKeyAndCertificate(): string {
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -days 1 -subj /CN=bench";
  const args = [...request.split(" "), "-addext", `subjectAltName=IP:127.0.0.1,DNS:*.${HOST_DOMAIN}`];
  pem ??= execFileSync("openssl", args, { encoding: "utf8", stdio: "pipe" });
  return pem;
}

async function listen(tls: boolean): Promise<string> {
  const serve = (socket: Socket): void =>
    readRequests(socket.setNoDelay(), (request) => handleRequest(socket, request));
  const server = tls
    ? createTlsServer({ key: getKeyAndCertificate(), cert: getKeyAndCertificate() }, serve)
    : createServer(serve);
  await once(server.listen({ host: "127.0.0.1", port: 0, backlog: 4096 }), "listening");
  return `${tls ? "https" : "http"}://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const listening = new Map<boolean, Promise<string[]>>();

function assertSignaturesValid(): void {
  if (invalidSignatureCount > 0) throw new Error(`${invalidSignatureCount} of the sampled signatures were invalid.`);
}

const api = {
  getOrigins(tls: boolean): Promise<string[]> {
    const origins = listening.get(tls) ?? Promise.all(Array.from({ length: PORT_COUNT }, () => listen(tls)));
    listening.set(tls, origins);
    return origins;
  },
  getCertificate: (): string => getKeyAndCertificate().replace(/^.*(?=-----BEGIN CERTIFICATE)/s, ""),
  /** `endpoints` maps each path to its endpoint id, which an Ed25519 signature covers. */
  expectEd25519(endpoints: Map<string, string>): void {
    ed25519Endpoints = endpoints;
  },
  startHanging(): void {
    isHanging = true;
  },
  /** Returns the number of requests that were left without a response. */
  getHangingCount: (): number => hangingCount,
  getAttemptedCount: (): number => attempted.size,
  /** Returns the time at which `count` distinct deliveries had been accepted. Throws if they stop arriving. */
  async waitForDeliveries(count: number): Promise<number> {
    const since = getMonotonicTime();
    while (acceptedAt.length < count) {
      if (getMonotonicTime() - Math.max(since, acceptedAt.at(-1) ?? 0) > STALL_TIMEOUT_MS) {
        throw new Error(`Only ${acceptedAt.length} of ${count} deliveries arrived.`);
      }
      await sleep(POLL_INTERVAL_MS);
    }
    assertSignaturesValid();
    return acceptedAt[count - 1] as number;
  },
  recordArrivals(): void {
    arrivals ??= new Map();
  },
  /** Returns each event's arrival time, or undefined if it exceeds `timeoutMs`. Requires `recordArrivals`. */
  async waitForArrivals(ids: string[], timeoutMs: number): Promise<(number | undefined)[]> {
    const deadline = getMonotonicTime() + timeoutMs;
    while (getMonotonicTime() < deadline && !ids.every((id) => arrivals?.has(id))) await sleep(POLL_INTERVAL_MS);
    assertSignaturesValid();
    return ids.map((id) => arrivals?.get(id));
  },
};

export type ReceiverApi = typeof api;

exposeMethods(api);
