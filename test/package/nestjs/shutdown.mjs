// Delivers one event, then gets SIGTERM while a second request hangs. Prints what happened, in order.
import "reflect-metadata";
import { once } from "node:events";
import { createServer } from "node:http";
import { Module } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import { HOOKLANE, WebhookEndpointAdminService, WebhookEvent, WebhookModule, WebhookService } from "hooklane/nestjs";
import pg from "pg";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });

class Database {
  async onModuleDestroy() {
    const { rows } = await pool.query("select count(*) from hooklane.lanes where owner is not null");
    console.log(`disconnecting with ${rows[0].count} lanes owned`);
    await pool.end();
  }
}

const createModule = (metadata) => {
  class AppModule {}
  Module(metadata)(AppModule);
  return AppModule;
};

const options = {
  prisma: pool,
  migrate: true,
  allowPrivateUrls: true,
  stopTimeout: "300ms",
  delivery: { timeout: 300_000 },
};
const webhooks = WebhookModule.forRoot(options);
const database = createModule({ providers: [Database], exports: [Database] });
const wrapInModules = (inner) => createModule({ imports: [createModule({ imports: [inner] })] });
const layouts = {
  root: { imports: [wrapInModules(webhooks)], providers: [Database] },
  before: { imports: [database, webhooks] },
  after: { imports: [webhooks, database] },
  deep: { imports: [webhooks, wrapInModules(wrapInModules(database))] },
  global: { imports: [webhooks, { module: database, global: true }] },
  injected: {
    imports: [WebhookModule.forRootAsync({ imports: [database], inject: [Database], useFactory: () => options })],
  },
};

class Ping extends WebhookEvent {
  static eventType = "ping";
}

const receiver = createServer().listen(0, "127.0.0.1").unref();
await once(receiver, "listening");
const app = await NestFactory.createApplicationContext(createModule(layouts[process.argv[2]]), { logger: ["error"] });
const url = `http://127.0.0.1:${receiver.address().port}/`;
await app.get(WebhookEndpointAdminService).createEndpoint({ url, events: ["*"] });

const delivered = new Promise((resolve) => app.get(HOOKLANE).on("delivery.delivered", resolve));
receiver.once("request", (_request, response) => response.end());
await app.get(WebhookService).send(new Ping());
await delivered;
console.log("delivered");

process.once("SIGTERM", () => app.close().then(() => console.log("closed")));
receiver.once("request", () => process.kill(process.pid, "SIGTERM"));
await app.get(WebhookService).send(new Ping());
