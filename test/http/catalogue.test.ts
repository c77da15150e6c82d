import { type } from "arktype";
import { expect, test } from "vitest";
import * as z from "zod";
import * as mini from "zod/mini";
import { startApi, startApiWithEndpoint } from "./support.ts";

const DATE_SCHEMA = { type: "string", format: "date-time" };

async function getEventType(schema) {
  const { acme } = await startApi({}, { events: { a: schema } });
  return (await acme("GET /v1/event-types")).body.items[0];
}

const address = z.object({ city: z.string() }).meta({ id: "Address" });
const tree = z.object({
  name: z.string(),
  get children() {
    return z.array(tree);
  },
  get parent() {
    return tree.nullable();
  },
});

test.each(
  Object.entries({
    "a named schema": z.object({ from: address, to: address }).meta({ id: "Shipment" }),
    "a nullable object": z
      .object({ address: address.nullable(), note: z.string().nullable().default(null) })
      .nullable(),
    "a union that starts with null": z.union([z.null(), z.object({ id: z.int() })]),
    "a discriminated union": z.discriminatedUnion("kind", [
      z.object({ kind: z.literal("card"), last4: z.string().length(4) }),
      z.object({ kind: z.literal("cash") }),
    ]),
    "an intersection": z.intersection(z.object({ id: z.int() }), address),
    "tuples and records": z.object({
      point: z.tuple([z.number(), z.string()]),
      pair: z.array(z.int()).min(2),
      totals: z.record(z.enum(["eur", "usd"]), z.number()),
      extra: z.unknown(),
    }),
    "number bounds": z.tuple([
      z.int().negative(),
      z.number().gt(0).lt(1),
      z.int().multipleOf(5).min(11),
      z.int().max(0),
    ]),
    "string formats": z.tuple([z.email(), z.url(), z.uuidv7(), z.ulid(), z.ipv4(), z.iso.time(), z.e164(), z.base64()]),
    patterns: z.tuple([z.string().regex(/^ord_\d{6}$/), z.string().startsWith("cus_").min(12), z.string().uppercase()]),
    "an ArkType union": type({ id: "number.integer > 5", owner: type({ email: "string.email" }).or("null") }),
  }),
)("%s gives a valid example without null, and a schema without references", async (_name, schema) => {
  const eventType = await getEventType(schema);
  expect((await schema["~standard"].validate(eventType.example)).issues).toBeUndefined();
  expect(JSON.stringify(eventType.example)).not.toContain("null");
  expect(JSON.stringify(eventType.schema)).not.toMatch(/\$ref|\$defs/);
});

test("a recursive schema keeps its reference and gives a finite example", async () => {
  const { schema, example } = await getEventType(z.object({ root: tree }));
  expect(schema.properties.root.properties.name).toEqual({ type: "string" });
  expect(tree.parse(example.root)).toEqual(example.root);
});

test.each([
  ["zod", z.object({ at: z.date(), id: z.string() })],
  ["zod/mini", mini.object({ at: mini.date(), id: mini.string() })],
  ["ArkType", type({ at: "Date", id: "string" })],
])("a date in %s is an ISO string, in the schema and in a test event", async (_name, schema) => {
  const { acme, path, drainBodies } = await startApiWithEndpoint({}, { events: { a: schema } });
  const [eventType] = (await acme("GET /v1/event-types")).body.items;
  expect(eventType.schema.properties).toEqual({ at: DATE_SCHEMA, id: { type: "string" } });
  await acme(`POST ${path}/test`, { type: "a", data: null });
  expect((await drainBodies()).map((body) => JSON.parse(body).data)).toEqual([
    { at: "2027-01-31T09:00:00Z", id: "text" },
  ]);
});
