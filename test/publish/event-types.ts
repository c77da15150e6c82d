// Compiled by event-types.test.ts, and never run.
import { createHooklane, type Hooklane, type Store, type TenantApi } from "hooklane";
import { createHandler } from "hooklane/http";
import { z } from "zod";

declare const store: Store;
const events = { "user.created": z.object({ id: z.string() }), "user.deleted": z.object({ at: z.number() }) };
const permissive = createHooklane({ store, events });
const strict = createHooklane({ store, events, strictEvents: true });

export const instances: Hooklane[] = [permissive, strict, createHooklane({ store })];
export const tenants: TenantApi[] = [permissive.tenant("a"), strict.tenant("a"), strict];
export const annotated: Hooklane<typeof events>[] = [permissive, strict];
createHandler(strict, { operatorKey: "key" });

await instances[0]?.send({ type: "anything", data: 1, idempotencyKey: null });
await annotated[0]?.send({ type: "anything", data: 1 });
await permissive.send({ type: "user.craeted", data: 1 });
await strict.send({ type: "user.created", data: { id: "u1" } });
await strict.sendMany([
  { type: "user.created", data: { id: "u1" } },
  { type: "user.deleted", data: { at: 1 } },
]);

// @ts-expect-error: id must be a string
await permissive.send({ type: "user.created", data: { id: 1 } });
// @ts-expect-error: id must be a string
await annotated[0]?.send({ type: "user.created", data: { id: 1 } });
// @ts-expect-error: id must be a string
await strict.send({ type: "user.created", data: { id: 1 } });
// @ts-expect-error: the type is not registered
await strict.send({ type: "user.craeted", data: { id: "u1" } });
// @ts-expect-error: the type is not registered
await strict.broadcast({ type: "user.craeted", body: "{}" });
// @ts-expect-error: the type is not registered
await strict.tenant("a").sendMany([{ type: "user.craeted", data: { id: "u1" } }]);
// @ts-expect-error: the type is not registered
strict.sendSync({ type: "user.craeted", data: { id: "u1" } }, { tx: {} });
