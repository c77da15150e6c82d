import { createHooklane } from "hooklane";
import { mysql } from "hooklane/mysql";
import mysql2 from "mysql2/promise";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { queryMysqlOnce } from "../../../support/mysql.ts";
import { findMysql, startMysql } from "../../../support/mysql-server.ts";

const MAX_PACKET_BYTES = 131_072;

const event = { type: "order.created", data: {} };

describe.skipIf(!findMysql())("on a server without TLS, with small packets and without autocommit", () => {
  let url: string;

  beforeAll(async () => {
    const server = await startMysql({
      settings: { tls_version: "", max_allowed_packet: MAX_PACKET_BYTES, autocommit: 0 },
    });
    await queryMysqlOnce(server.url, "create database shop");
    url = new URL("/shop", server.url).href;
    return () => server.stop();
  });

  async function openHooks(parameters = "") {
    const hooks = createHooklane({ store: mysql(url + parameters), encryptionKeys: "plaintext" });
    onTestFinished(() => hooks.close());
    await hooks.migrate();
    return hooks;
  }

  test("only ssl-mode=PREFERRED falls back to plaintext", async () => {
    const hooks = await openHooks("?ssl-mode=PREFERRED");
    const { id } = await hooks.send(event);
    expect(await hooks.events.get(id)).toMatchObject({ id });
    await expect(openHooks("?ssl-mode=REQUIRED")).rejects.toMatchObject({ code: "DATABASE_UNAVAILABLE" });
  });

  test("a body beyond max_allowed_packet is rejected, and the transaction stays usable", async () => {
    const hooks = await openHooks();
    const createEvent = (size: number) => ({ ...event, tenantId: "packet", data: "x".repeat(size) });
    const [fitting, oversized] = [createEvent(MAX_PACKET_BYTES / 2), createEvent(MAX_PACKET_BYTES)];
    const error = {
      code: "LIMIT_EXCEEDED",
      message: expect.stringContaining(`max_allowed_packet is ${MAX_PACKET_BYTES}`),
    };
    const tx = await mysql2.createConnection(url);
    onTestFinished(() => tx.end());
    await tx.beginTransaction();
    await expect(hooks.send(oversized, { tx })).rejects.toMatchObject(error);
    await hooks.send(fitting, { tx });
    await tx.commit();
    // One group commit, which is split until each part fits.
    expect(await Promise.allSettled([oversized, fitting, fitting].map((input) => hooks.send(input)))).toMatchObject([
      { reason: error },
      { status: "fulfilled" },
      { status: "fulfilled" },
    ]);
    expect((await hooks.events.list({ tenantId: "packet" })).items).toHaveLength(3);
  });
});
