import { createHandler } from "hooklane/http";
import { Svix, Webhook } from "svix";
import { expect } from "vitest";
import { createClient, listen, OPERATOR_KEY } from "../support.ts";
import { createConformanceFetch } from "./specification.ts";

/** Serves the Svix API of `hooks` on loopback, with the official client pointed at it. */
export async function startSvixApi(hooks, options = {}) {
  const handler = createHandler(hooks, { operatorKey: OPERATOR_KEY, svixApi: true, ...options });
  const base = await listen(handler.node);
  const createSvix = (token: string) =>
    new Svix(token, { serverUrl: base, numRetries: 0, fetch: createConformanceFetch() });
  return {
    base,
    handler,
    createSvix,
    svix: createSvix(OPERATOR_KEY),
    call: createClient(`${base}/api/v1`, OPERATOR_KEY),
  };
}

/** Adds the event type `order.created`, and the application `acme` with the endpoint `main`. */
export async function startWithEndpoint(hooks, receiver) {
  const api = await startSvixApi(hooks);
  const { svix } = api;
  const schemas = { 1: { type: "object", required: ["id"], examples: [{ id: "first" }, { id: "second" }] } };
  await svix.eventType.create({ name: "order.created", description: "An order", schemas });
  const app = await svix.application.create({ name: "Acme", uid: "acme" });
  const endpoint = await svix.endpoint.create("acme", { url: receiver.url, uid: "main" });
  const send = (fields = {}, options = {}) =>
    svix.message.create("acme", { eventType: "order.created", payload: { total: 1 }, ...fields }, options);
  return { ...api, app, endpoint, send };
}

/** Verifies a request as a receiver does that reads only the `svix-*` headers. Returns the payload. */
export function verifySvixRequest(secret: string, { headers, body }) {
  const svixHeaders = Object.fromEntries(Object.entries(headers).filter(([name]) => name.startsWith("svix-")));
  new Webhook(secret).verify(body, svixHeaders as Record<string, string>);
  return JSON.parse(body);
}

export function expectError(call: Promise<unknown>, status: number, code: string) {
  return expect(call).rejects.toMatchObject({ code: status, body: { code, detail: expect.any(String) } });
}

export function expectInvalidField(call: Promise<unknown>, ...loc: string[]) {
  return expect(call).rejects.toMatchObject({ code: 422, body: { detail: [{ loc }] } });
}

/** Follows the iterators to the end, and returns the pages' items. */
export async function readPages(list) {
  const pages = [];
  for (let iterator: string | undefined; pages.length < 100;) {
    const page = await list(iterator);
    pages.push(page.data);
    if (page.done) return pages;
    iterator = page.iterator;
  }
  throw new Error("The list did not end within 100 pages.");
}
