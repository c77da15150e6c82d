import { createHash } from "node:crypto";
import { HooklaneError } from "../../api/errors.ts";
import { createSignatureError, decodeBody } from "../request.ts";
import {
  computeHmac,
  getMember,
  type Provider,
  type ProviderRequest,
  parseForm,
  parseJsonPayload,
} from "./provider.ts";

/** Captures the scheme, host, port, and the rest. Twilio signs neither the login nor the fragment. */
const URL_PATTERN = /^(https?:\/\/)(?:[^/?#]*@)?(\[[^\]]*\]|[^:/?#]*)(:\d*)?([^#]*)/i;

function requireUrl({ url }: ProviderRequest): string {
  if (url !== undefined && URL_PATTERN.test(url) && URL.canParse(url)) return url;
  throw new HooklaneError(
    "INVALID_INPUT",
    "Twilio signs the URL. Pass { url } as the third argument: the absolute, public URL of the request, with its query.",
  );
}

/** Twilio's products differ in whether they sign the port, and a proxy or `Request` can re-encode the query. */
function getUrlVariants(url: string): string[] {
  const { href, search, searchParams } = new URL(url);
  const query = [...searchParams].map((pair) => pair.map(encodeURIComponent).join("=")).join("&");
  const variants = [url, href, search ? href.replace(search, () => `?${query}`) : href].flatMap((text) => {
    const [, scheme = "", host, port = "", rest] = URL_PATTERN.exec(text) ?? [];
    const defaultPort = scheme.toLowerCase() === "https://" ? ":443" : ":80";
    return [port, "", port || defaultPort].map((signedPort) => `${scheme}${host}${signedPort}${rest}`);
  });
  return [...new Set(variants)];
}

/** For a JSON body, the signature covers only the URL, which contains the body's hash. */
function getBodyHash(request: ProviderRequest): string | null {
  return new URL(requireUrl(request)).searchParams.get("bodySHA256");
}

function getHashAlgorithm({ readHeader }: ProviderRequest): string {
  const settings = readHeader("x-twilio-webhooks-signature-settings") ?? "";
  const name = /(?:^|,)\s*algorithm\s*=\s*([^,\s]+)/.exec(settings)?.[1]?.toUpperCase() ?? "HMAC_SHA1";
  if (name === "HMAC_SHA1" || name === "HMAC_SHA256") return name.slice("HMAC_".length);
  throw createSignatureError(
    "x-twilio-webhooks-signature-settings names an algorithm other than HMAC_SHA1 and HMAC_SHA256.",
  );
}

function serializeFields(body: Buffer): string {
  const form = parseForm(body.toString());
  return Object.keys(form)
    .sort()
    .flatMap((name) =>
      [form[name]]
        .flat()
        .sort()
        .map((value) => name + value),
    )
    .join("");
}

function getEventType(payload: unknown): unknown {
  const messageStatus = getMember(payload, "MessageStatus") ?? getMember(payload, "SmsStatus");
  const callStatus = getMember(payload, "CallStatus");
  return (
    getMember(payload, "EventType") ??
    getMember(payload, "StatusCallbackEvent") ??
    (messageStatus ? `message.${messageStatus}` : callStatus ? `call.${callStatus}` : undefined)
  );
}

export const twilio: Provider = {
  readSignatures: ({ requireHeader }) => ({ signatures: [requireHeader("x-twilio-signature")], timestamp: null }),
  computeSignatures(secret, request) {
    const bodyHash = getBodyHash(request);
    if (bodyHash !== null && bodyHash !== createHash("sha256").update(request.body).digest("hex")) return [];
    const fields = bodyHash === null ? serializeFields(request.body) : "";
    const algorithm = getHashAlgorithm(request);
    return getUrlVariants(requireUrl(request)).map((url) =>
      computeHmac(algorithm, secret, url, fields).toString("base64"),
    );
  },
  parsePayload(request) {
    if (getBodyHash(request) !== null) return parseJsonPayload(request);
    // A GET has its fields in the query.
    return parseForm(request.body.length > 0 ? decodeBody(request.body) : new URL(requireUrl(request)).search);
  },
  // `MessageSid` and `CallSid` identify a resource, which has many events.
  identifyEvent: ({ readHeader }, payload) => ({
    id: readHeader("i-twilio-idempotency-token"),
    type: getEventType(payload),
  }),
  createHeaders: ({ id, signature }) => ({ "x-twilio-signature": signature, "i-twilio-idempotency-token": id }),
};
