import { expect, test } from "vitest";
import { verifySvixRequest } from "../http/svix/support.ts";
import { SVIX_TOKEN, startSvixServer } from "../importing/svix-server.ts";
import { createShell, startReceiver } from "./support.ts";

test("import svix copies an application, and serve --svix-api sends its messages", async () => {
  const [server, receiver] = [await startSvixServer(), await startReceiver()];
  const application = server.addApplication({ uid: "acme" });
  const { secret } = server.addEndpoint(application, { url: receiver.url });
  const hidden = server.addEndpoint(application, { url: receiver.url }, { sensitive: ["Authorization"] });
  const shell = createShell().with({ SVIX_AUTH_TOKEN: undefined, SVIX_SERVER_URL: server.url });
  const service = await shell.serve("--svix-api", "--allow-private");
  expect(await shell.run("import", "svix")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("SVIX_AUTH_TOKEN"),
  });

  const authorized = shell.with({ SVIX_AUTH_TOKEN: SVIX_TOKEN });
  const { stdout } = await authorized.run("import", "svix", "--allow-private", "--dry-run");
  expect(stdout).toMatch(
    new RegExp(`^endpoints +2 .*headers_hidden \\w+ ${hidden.fields.id}.*Nothing was written`, "ms"),
  );
  expect(await authorized.runJson("import", "svix", "--allow-private")).toMatchObject({
    complete: true,
    endpoints: { added: 2 },
  });
  expect((await service.post("/api/v1/app/acme/msg", { eventType: "a", payload: { total: 1 } })).status).toBe(202);
  const [request] = await receiver.waitFor(1);
  expect(verifySvixRequest(secret, request)).toEqual({ total: 1 });
});
