import { signal } from "@preact/signals";
import { formatPath, getRouteTenantId, type Query, token } from "../lib/route.ts";
import { ApiError } from "./api-error.ts";

/** This script's URL is `<mount>/portal/assets/…`, wherever the handler is mounted. */
export const MOUNT_URL = import.meta.url.replace(/\/portal\/assets\/[^/]*$/, "");

const READ_TIMEOUT_MS = 30_000;

/** The token of the latest 401 response. `null` means that the request had no token. */
export const rejectedToken = signal<string | null | undefined>(undefined);

function throwNetworkError(): never {
  throw new Error("The server could not be reached. Check your connection.");
}

async function parseErrorResponse(response: Response): Promise<Error> {
  if (response.headers.get("content-type")?.includes("problem+json")) return new ApiError(await response.json());
  return new Error(`The server responded with status ${response.status}. Try again in a moment.`);
}

interface RequestOptions {
  query?: Query;
  body?: object;
  accept?: string;
  signal?: AbortSignal;
  /** By default, a request made in the operator's view of a tenant is scoped to that tenant. */
  isUnscoped?: boolean;
}

export async function sendRequest(
  method: string,
  path: readonly string[],
  options: RequestOptions = {},
): Promise<Response> {
  const { query, body, accept = "application/json", signal, isUnscoped } = options;
  // URL parsing removes these segments, so the request would reach a different route. No id has these values.
  if (path.includes(".") || path.includes("..")) throw new ApiError({ code: "NOT_FOUND", detail: "" });
  const bearer = token.peek();
  const tenantId = isUnscoped ? undefined : getRouteTenantId();
  const headers: Record<string, string> = { accept };
  // `fetch` throws on other characters. No valid token contains them, so the server responds with 401.
  if (bearer) headers.authorization = `Bearer ${bearer.replace(/[^ -~]/g, "?")}`;
  if (tenantId !== undefined) headers["hooklane-tenant"] = encodeURIComponent(tenantId);
  if (body) headers["content-type"] = "application/json";
  const request = { method, headers, body: body && JSON.stringify(body), signal };
  const response = await fetch(`${MOUNT_URL}/v1${formatPath(path, query)}`, request).catch(throwNetworkError);
  if (response.ok) return response;
  if (response.status === 401 && bearer === token.peek()) rejectedToken.value = bearer;
  throw await parseErrorResponse(response);
}

export async function getJson<Result>(
  path: readonly string[],
  query?: Query,
  options?: Pick<RequestOptions, "isUnscoped">,
): Promise<Result> {
  return (await sendRequest("GET", path, { ...options, query, signal: AbortSignal.timeout(READ_TIMEOUT_MS) })).json();
}

export async function postJson<Result>(path: readonly string[], body: object = {}): Promise<Result> {
  return (await sendRequest("POST", path, { body })).json();
}
