import { mysql } from "hooklane/mysql";
import mysql2 from "mysql2/promise";
import type { OrderEvent, Setup } from "./contender.ts";
import { type HooklaneSender, openWithStore } from "./hooklane.ts";
import { APPLICATION_CONNECTIONS, createOrder } from "./orders.ts";

export async function open(setup: Setup): Promise<HooklaneSender> {
  const sender = await openWithStore(mysql(setup.mysqlUrl), setup);
  const pool = mysql2.createPool({ uri: setup.mysqlUrl, connectionLimit: APPLICATION_CONNECTIONS });
  await pool.query("create table if not exists orders (id varchar(64) primary key)");
  async function sendWithOrder(event: OrderEvent): Promise<void> {
    // An error ends the trial's process, so nothing is rolled back.
    const tx = await pool.getConnection();
    await tx.query("begin");
    await tx.query("insert into orders (id) values (?)", [createOrder().id]);
    await sender.hooks.send(event, { tx });
    await tx.query("commit");
    tx.release();
  }
  return { ...sender, sendWithOrder };
}
