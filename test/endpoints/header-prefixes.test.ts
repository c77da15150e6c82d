import { Webhook } from "standardwebhooks";
import { expect } from "vitest";
import { onEachDatabase, onSqlite } from "../support/fixtures.ts";

const getPrefixes = ({ headers }) => Object.keys(headers).flatMap((name) => /^(.+)-signature$/.exec(name)?.[1] ?? []);

onEachDatabase((test) => {
  test("an endpoint's headerPrefixes override the option until they are reset", async ({ open, receiver }) => {
    const hooks = await open({ headerPrefixes: ["webhook", "acme"] });
    const endpoint = await hooks.endpoints.create({ url: receiver.url, headerPrefixes: [" Svix- ", "svix"] });
    expect(endpoint.headerPrefixes).toEqual(["svix"]);
    await hooks.start();
    const { id } = await hooks.send({ type: "a", data: 1 });
    const [request] = await receiver.waitFor(1);
    expect([request.id, getPrefixes(request)]).toEqual([id, ["svix"]]);
    const renamed = Object.entries(request.headers).map(([name, value]) => [name.replace("svix", "webhook"), value]);
    expect(new Webhook(endpoint.secret).verify(request.body, Object.fromEntries(renamed))).toMatchObject({ data: 1 });

    await hooks.endpoints.verify(endpoint.id);
    expect((await hooks.endpoints.update(endpoint.id, { headerPrefixes: null })).headerPrefixes).toBeNull();
    await hooks.endpoints.verify(endpoint.id);
    expect(receiver.requests.slice(1).map(getPrefixes)).toEqual([["svix"], ["webhook", "acme"]]);
    const { headers } = receiver.requests[2];
    expect(headers["acme-signature"]).toBe(headers["webhook-signature"]);
  });
});

onSqlite((test) => {
  test("invalid prefixes are rejected", async ({ hooks, open, receiver }) => {
    for (const headerPrefixes of [[], [""], ["a b"], ["a\r\nb"], ["proxy"], [..."abcde"], "svix"]) {
      const error = await hooks.endpoints.create({ url: receiver.url, headerPrefixes }).catch((thrown) => thrown);
      expect(error).toMatchObject({ code: "INVALID_INPUT", message: expect.stringContaining("headerPrefixes") });
      await expect(open({ headerPrefixes })).rejects.toMatchObject({ code: "INVALID_OPTION" });
    }
  });

  test("a custom header never replaces a signature header", async ({ hooks, open, receiver }) => {
    const input = { url: receiver.url, headers: { "Svix-Id": "custom" } };
    await expect(hooks.endpoints.create({ ...input, headerPrefixes: ["svix"] })).rejects.toMatchObject({
      issues: [{ path: "headers.svix-id", reason: "reserved" }],
    });
    const endpoint = await hooks.endpoints.create(input);
    await expect(hooks.endpoints.update(endpoint.id, { headerPrefixes: ["svix"] })).rejects.toMatchObject({
      issues: [{ path: "headerPrefixes" }],
    });
    await (await open({ headerPrefixes: ["svix"] })).start();
    const { id } = await hooks.send({ type: "a", data: 1 });
    expect((await receiver.waitFor(1))[0].headers["svix-id"]).toBe(id);
  });
});
