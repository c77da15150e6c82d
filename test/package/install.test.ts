import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build, stop } from "esbuild";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { createTestDatabase, postgresUrl } from "../support/postgres.ts";
import { type App, checkout, createEmptyApp, installApp, ROOT, tarball } from "./support.ts";

const ENTRIES = Object.keys(manifest.exports)
  .filter((path) => !path.endsWith(".json"))
  .map((path) => `hooklane${path.slice(1)}`);

/** Each of these adds to the start-up time of a process that only publishes. */
const PACKAGES_FOR_PUBLISHING = new Set([
  "hooklane",
  "zod",
  "ipaddr.js",
  "lru-cache",
  "async-mutex",
  "tslib",
  "yallist",
]);

const LOADERS = {
  mjs: (names: string, from: string) => `import { ${names} } from "${from}";`,
  cjs: (names: string, from: string) => `const { ${names} } = require("${from}");`,
};

/** Prints the body that a worker delivers, after checking that entries share one error class. */
function renderProgram(extension: keyof typeof LOADERS, store: "sqlite" | "postgres") {
  const load = LOADERS[extension];
  return `
    ${load("createServer", "node:http")}
    ${load("throws", "node:assert")}
    ${load("createHooklane, HooklaneError", "hooklane")}
    ${load(store, `hooklane/${store}`)}
    throws(() => ${store}(42), HooklaneError);
    const hooks = createHooklane({ store: ${store}(process.argv[2]), network: { allowPrivate: true } });
    const server = createServer((request, response) => {
      request.pipe(process.stdout, { end: false });
      request.on("end", () => response.end(() => hooks.close().then(() => server.close())));
    });
    server.listen(0, "127.0.0.1", async () => {
      await hooks.migrate();
      await hooks.endpoints.create({ url: "http://127.0.0.1:" + server.address().port });
      await hooks.start();
      await hooks.send({ type: "order.created", data: { id: 7 } });
    });`;
}

// Node can require an ES module, which would hide an error that Jest then finds.
const NODE = ["node", "--no-experimental-require-module"];

async function expectDelivery(app: App, file: string, database: string) {
  expect(JSON.parse(await app.run([...NODE, file, database]))).toMatchObject({
    type: "order.created",
    data: { id: 7 },
  });
}

async function createPostgresDatabase() {
  const database = await createTestDatabase();
  onTestFinished(database.drop);
  return database.url;
}

async function installFromGit() {
  const app = createEmptyApp();
  // npm installs the dev dependencies from the lock file to build. With these, any attempt to compile one fails.
  const withoutCompiler = { CC: "false", CXX: "false" };
  await app.run(["npm", "install", "--prefer-offline", `git+${pathToFileURL(checkout)}`], withoutCompiler);
  return app;
}

describe.for([
  ["the tarball", () => installApp({ sqlite: true })],
  ["a git URL", installFromGit],
] as const)("installed from %s", ([, install]) => {
  let app: App;
  beforeAll(async () => {
    app = await install();
  });

  test.for(["mjs", "cjs"] as const)("main.%s delivers on SQLite", async (extension) => {
    app.write({ [`main.${extension}`]: renderProgram(extension, "sqlite") });
    await expectDelivery(app, `main.${extension}`, ":memory:");
  });

  test.skipIf(!postgresUrl).for(["mjs", "cjs"] as const)("main.%s delivers on PostgreSQL", async (extension) => {
    app.write({ [`main.${extension}`]: renderProgram(extension, "postgres") });
    await expectDelivery(app, `main.${extension}`, await createPostgresDatabase());
  });

  test("the command runs", async () => {
    expect(await app.run(["node_modules/.bin/hooklane", "--help"])).toContain("migrate");
  });
});

describe("the tarball, without better-sqlite3 or NestJS", () => {
  let app: App;
  beforeAll(async () => {
    app = await installApp({ packages: ["@types/node@26"] });
  });

  const standalone = ENTRIES.filter((entry) => !/sqlite|nestjs/.test(entry));

  test.for(standalone)("%s has the same exports for import and require", async (entry) => {
    const script = `import("${entry}").then((esm) => console.log(JSON.stringify([esm, require("${entry}")].map(Object.keys))))`;
    const [imported, required] = JSON.parse(await app.run([...NODE, "-e", script]));
    expect(imported).not.toEqual([]);
    expect(required.toSorted()).toEqual(imported.toSorted());
  });

  test("importing the engine and its store loads no database driver, HTTP client or HTTP server", async () => {
    const script = `require("hooklane"); require("hooklane/postgres"); console.log(Object.keys(require.cache).join())`;
    const loaded = await app.run([...NODE, "-e", script]);
    const packages = new Set(loaded.match(/(?<=node_modules\/)[^/]+/g));
    expect(packages).toContain("zod");
    expect([...packages.difference(PACKAGES_FOR_PUBLISHING)]).toEqual([]);
  });

  test("no MySQL, broker or AWS package is installed", () => {
    const { packages } = JSON.parse(readFileSync(join(app.directory, "package-lock.json"), "utf8"));
    expect(Object.keys(packages)).toContain("node_modules/pg");
    expect(
      Object.keys(packages).filter((path) => /mysql|maria|amqp|aws|smithy/.test(path.split("node_modules/")[1] ?? "")),
    ).toEqual([]);
  });

  test.for(["mjs", "cjs"] as const)("a MySQL URL in main.%s names the package that it needs", async (extension) => {
    const load = LOADERS[extension];
    app.write({
      [`mysql.${extension}`]: `
        ${load("createHooklane", "hooklane")}
        ${load("mysql", "hooklane/mysql")}
        const store = mysql("mysql://app@localhost/shop?socket=missing.sock");
        createHooklane({ store }).migrate().catch(({ code, message }) => console.log(code, message));`,
    });
    expect(await app.run([...NODE, `mysql.${extension}`])).toMatch(/^INVALID_OPTION .*npm install mysql2/);
  });

  test("dependencies load from node_modules, except for the copies that SECURITY.md names", () => {
    const root = join(app.directory, "node_modules/hooklane");
    const listImportedPackages = (pattern: string) => {
      const code = globSync(join(root, "dist", pattern)).map((file) => readFileSync(file, "utf8"));
      return new Set(code.join("\n").match(/(?<=(from |import\(|require\()")(@[^/"]+\/)?[^/"]+/g));
    };
    const typesOnly = new Set(["@opentelemetry/api", "@standard-schema/spec"]);
    const dependencies = new Set(Object.keys(manifest.dependencies)).difference(typesOnly);
    const commandOnly = new Set(["commander", "pino", "string-width"]);
    expect([...dependencies.difference(listImportedPackages("*.js"))]).toEqual([]);
    const bundledInCommonJs = dependencies.difference(commandOnly).difference(listImportedPackages("*.cjs"));
    expect([...bundledInCommonJs]).toEqual(["@hono/node-server", "hono", "oauth4webapi"]);
    const policy = readFileSync(join(root, "SECURITY.md"), "utf8");
    const notices = readFileSync(join(root, "dist/THIRD-PARTY-LICENSES.md"), "utf8");
    for (const [, name] of notices.matchAll(/^# (\S+)$/gm)) expect(policy).toContain(`\`${name}\``);
  });

  test.for([
    ["main.mts", "nodenext", "nodenext"],
    ["main.cts", "node16", "node16"],
    ["main.ts", "commonjs", "bundler"],
  ])("the types check in %s, with module %s and resolution %s", async ([file, module, resolution]) => {
    const imports = [...standalone, "hooklane/sqlite"].map(
      (entry, index) => `export * as entry${index} from "${entry}";`,
    );
    const invalidProgram = `import { createHooklane } from "hooklane";\n// @ts-expect-error\ncreateHooklane({});`;
    app.write({ [file]: [...imports, invalidProgram].join("\n") });
    const flags = [
      "--noEmit",
      "--strict",
      "--target",
      "es2022",
      "--types",
      "node",
      "--module",
      module,
      "--moduleResolution",
      resolution,
    ];
    expect(await app.run([join(ROOT, "node_modules/.bin/tsc"), ...flags, file])).toBe("");
  });

  test.skipIf(!postgresUrl).for(["esm", "cjs"] as const)(
    "a minified %s bundle delivers without node_modules",
    async (format) => {
      app.write({ "entry.mjs": renderProgram("mjs", "postgres") });
      const bundleApp = createEmptyApp();
      const file = format === "esm" ? "bundle.mjs" : "bundle.cjs";
      // pg is CommonJS, and so needs a `require` for Node's own modules.
      const banner = `import { createRequire } from "node:module"; const require = createRequire(import.meta.url);`;
      const { warnings } = await build({
        entryPoints: [join(app.directory, "entry.mjs")],
        outfile: join(bundleApp.directory, file),
        bundle: true,
        minify: true,
        platform: "node",
        format,
        banner: { js: format === "esm" ? banner : "" },
      });
      await stop();
      expect(warnings).toEqual([]);
      await expectDelivery(bundleApp, file, await createPostgresDatabase());
    },
  );

  test("the tarball includes the licences of the bundled packages", () => {
    const notices = readFileSync(join(app.directory, "node_modules/hooklane/dist/THIRD-PARTY-LICENSES.md"), "utf8");
    expect(notices).toMatch(/# hono\s+Version [\d.]+\s+MIT License.*# preact\s+Version [\d.]+\s+The MIT License/s);
  });

  test("publint finds nothing", async () => {
    expect(await app.run([join(ROOT, "node_modules/.bin/publint"), "--strict", tarball])).not.toMatch(
      /Errors|Warnings/,
    );
  });

  test("every entry's types resolve in every mode", async () => {
    expect(await app.run([join(ROOT, "node_modules/.bin/attw"), tarball])).toContain("No problems found");
  });
});
