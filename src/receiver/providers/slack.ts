import { validateTimestamp } from "../request.ts";
import { computeHmac, getMember, type Provider, parseJsonOrForm } from "./provider.ts";

const TIMESTAMP_HEADER = "x-slack-request-timestamp";

export const slack: Provider = {
  readSignatures: ({ requireHeader }) => ({
    signatures: [requireHeader("x-slack-signature")],
    timestamp: validateTimestamp(requireHeader(TIMESTAMP_HEADER), TIMESTAMP_HEADER),
  }),
  computeSignatures: (secret, { body }, timestamp) => [
    `v0=${computeHmac("sha256", secret, `v0:${timestamp}:`, body).toString("hex")}`,
  ],
  parsePayload: parseJsonOrForm,
  identifyEvent(_request, payload) {
    const type = getMember(payload, "type");
    return {
      id: getMember(payload, "event_id") ?? getMember(payload, "trigger_id"),
      type:
        type === "event_callback"
          ? getMember(getMember(payload, "event"), "type")
          : (type ?? getMember(payload, "command")),
      challenge: type === "url_verification" ? getMember(payload, "challenge") : undefined,
    };
  },
  createHeaders: ({ timestamp, signature }) => ({ "x-slack-signature": signature, [TIMESTAMP_HEADER]: timestamp }),
};
