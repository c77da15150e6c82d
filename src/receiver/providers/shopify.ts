import { computeHmac, type Provider, parseJsonPayload } from "./provider.ts";

/** Shopify's newer Events subscriptions send the same headers without `x-`. */
export const shopify: Provider = {
  readSignatures: ({ readHeader, requireHeader }) => ({
    signatures: [readHeader("shopify-hmac-sha256") ?? requireHeader("x-shopify-hmac-sha256")],
    timestamp: null,
  }),
  computeSignatures: (secret, { body }) => [computeHmac("sha256", secret, body).toString("base64")],
  parsePayload: parseJsonPayload,
  identifyEvent: ({ readHeader }) => ({
    id: readHeader("x-shopify-webhook-id") ?? readHeader("shopify-webhook-id") ?? readHeader("x-shopify-event-id"),
    type: readHeader("x-shopify-topic") ?? readHeader("shopify-topic"),
  }),
  createHeaders: ({ id, type, signature }) => ({
    "x-shopify-hmac-sha256": signature,
    "x-shopify-webhook-id": id,
    "x-shopify-event-id": id,
    "x-shopify-topic": type,
  }),
};
