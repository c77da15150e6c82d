import type { VNode } from "preact";
import type { Endpoint } from "../api/types.ts";
import { Code } from "../ui/code.tsx";

function formatSample({ destination, batch }: Endpoint): string {
  return `import { Webhook } from "standardwebhooks";

// Throws unless the ${destination ? "message" : "request"} is genuine.
const webhook = new Webhook(process.env.WEBHOOK_SECRET);
const ${batch ? "{ events }" : "event"} = webhook.verify(rawBody, ${destination ? "headers" : "request.headers"});`;
}

function formatNote({ destination, headerPrefixes }: Endpoint): string {
  const prefix = headerPrefixes?.includes("webhook") === false && headerPrefixes[0];
  return [
    "Any Standard Webhooks library works, in any language.",
    destination && "The signature is in the message's headers or attributes.",
    prefix && `Pass it ${prefix}-id, ${prefix}-timestamp and ${prefix}-signature with the prefix webhook instead.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function VerificationSample({ endpoint }: { endpoint: Endpoint }): VNode {
  return <Code label="Verifying in Node.js" text={formatSample(endpoint)} note={formatNote(endpoint)} />;
}
