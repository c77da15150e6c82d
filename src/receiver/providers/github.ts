import { computeHmac, type Provider, parseJsonOrForm } from "./provider.ts";

export const github: Provider = {
  readSignatures: ({ requireHeader }) => ({ signatures: [requireHeader("x-hub-signature-256")], timestamp: null }),
  computeSignatures: (secret, { body }) => [`sha256=${computeHmac("sha256", secret, body).toString("hex")}`],
  parsePayload: parseJsonOrForm,
  identifyEvent: ({ readHeader }) => ({ id: readHeader("x-github-delivery"), type: readHeader("x-github-event") }),
  createHeaders: ({ id, type, signature }) => ({
    "x-hub-signature-256": signature,
    "x-github-delivery": id,
    "x-github-event": type,
  }),
};
