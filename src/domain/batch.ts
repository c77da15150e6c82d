import { createHash } from "node:crypto";
import { parseExact } from "../util/json/parse.ts";
import { isEnvelope } from "./envelope.ts";

/** The limit on the stored bodies in one batch. A larger event is sent in a batch of its own. */
export const MAX_BATCH_BYTES = 256 * 1024;

const BATCH_ID_PATTERN = /^batch_[\da-f]{32}$/;

/** An item of a batch's `events`. */
export interface BatchedEvent {
  id: string;
  type: string;
  timestamp: string;
  data: unknown;
}

export interface BatchMember {
  eventId: string;
  type: string;
  createdAt: number;
  body: string;
  /** False if all of `body` is the data: it was published without an envelope, or is a transform's result. */
  mayBeEnvelope: boolean;
}

/** Returns `{"id","type","timestamp","data"}`. The text of the data is copied unchanged wherever possible. */
function serializeMember({ eventId, type, createdAt, body, mayBeEnvelope }: BatchMember): string {
  const typeMember = `"type":${JSON.stringify(type)}`;
  const wrapData = (data: string): string =>
    `{"id":${JSON.stringify(eventId)},${typeMember},"timestamp":"${new Date(createdAt).toISOString()}","data":${data}}`;
  const parsed: unknown = mayBeEnvelope ? JSON.parse(body) : undefined;
  if (!isEnvelope(parsed, type)) return wrapData(body);
  const isStandard = body.startsWith(`{${typeMember},`) && Object.keys(parsed).join() === "type,timestamp,data";
  if (isStandard) return `{"id":"${eventId}",${body.slice(1)}`;
  return wrapData(JSON.stringify((parseExact(body) as typeof parsed).data));
}

/** The id depends only on the members, so a repeated batch has the same `webhook-id` and the same bytes. */
export function serializeBatch(members: readonly BatchMember[]): { id: string; body: string } {
  const digest = createHash("sha256")
    .update(members.map(({ eventId }) => eventId).join())
    .digest("hex");
  return { id: `batch_${digest.slice(0, 32)}`, body: `{"events":[${members.map(serializeMember).join()}]}` };
}

function isBatchedEvent(value: Partial<BatchedEvent> | null): value is BatchedEvent {
  return typeof value?.id === "string" && typeof value.type === "string" && "data" in value;
}

/** Returns null unless the request is a batch. Its `webhook-id` decides, since one event's body can have any shape. */
export function parseBatchedEvents(webhookId: string | null, body: string | Buffer): BatchedEvent[] | null {
  if (!BATCH_ID_PATTERN.test(webhookId ?? "")) return null;
  try {
    const { events } = JSON.parse(body.toString());
    return Array.isArray(events) && events.every(isBatchedEvent) ? events : null;
  } catch {
    return null;
  }
}
