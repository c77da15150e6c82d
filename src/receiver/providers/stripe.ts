import { createSignatureError, validateTimestamp } from "../request.ts";
import { computeHmac, getMember, type Provider, parseJsonPayload } from "./provider.ts";

export const stripe: Provider = {
  readSignatures({ requireHeader }) {
    const items = requireHeader("stripe-signature").split(/[,\s]+/);
    const getValues = (prefix: string): string[] =>
      items.filter((item) => item.startsWith(prefix)).map((item) => item.slice(prefix.length));
    // Only `v1` is read, so that a request cannot be downgraded to the test scheme `v0`.
    const signatures = getValues("v1=");
    if (signatures.length === 0) throw createSignatureError("stripe-signature has no v1 signature.");
    return { signatures, timestamp: validateTimestamp(getValues("t=")[0] ?? "", "The t of stripe-signature") };
  },
  // The key is the whole `whsec_…` text. Unlike a Standard Webhooks secret, it is not decoded.
  computeSignatures: (secret, { body }, timestamp) => [
    computeHmac("sha256", secret, `${timestamp}.`, body).toString("hex"),
  ],
  parsePayload: parseJsonPayload,
  identifyEvent: (_request, payload) => ({ id: getMember(payload, "id"), type: getMember(payload, "type") }),
  createHeaders: ({ timestamp, signature }) => ({ "stripe-signature": `t=${timestamp},v1=${signature}` }),
};
