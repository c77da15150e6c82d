import { HOOKLANE, WebhookModule, WebhookService } from "hooklane/nestjs";
import { expect, onTestFinished } from "vitest";
import { loadMysqlDrivers } from "../store/bridges/mysql-drivers.ts";
import { onMysql } from "../support/fixtures.ts";
import { bootModules, InvoicePaidEvent } from "./app.ts";

const drivers = loadMysqlDrivers();

onMysql((test) => {
  test("the prisma option takes a client on MySQL", async ({ database, receiver }) => {
    const { client: prisma, close } = await drivers.prisma(database.location, 4);
    onTestFinished(close);
    const module = WebhookModule.forRoot({
      prisma,
      migrate: true,
      allowPrivateUrls: true,
      polling: { enabled: false },
    });
    const app = await bootModules({ imports: [module] });
    const hooks = app.get(HOOKLANE);
    await hooks.endpoints.create({ url: receiver.url });
    const id = await app.get(WebhookService).send(new InvoicePaidEvent());
    await hooks.drain();
    expect(receiver.ids()).toEqual([id]);
  });
});
