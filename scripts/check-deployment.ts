// Checks the deployment files without a Docker engine: runs the Dockerfile's instructions in a temporary directory,
// starts the result, and validates compose.yaml. Needs `docker-compose` on PATH, or its path in DOCKER_COMPOSE.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, globSync, mkdirSync, mkdtempDisposableSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";

/** The result of one build stage. `root` is the directory that stands for the image's `/`. */
interface Image {
  root: string;
  workingDirectory: string;
  env: Record<string, string>;
  user: string;
  commands: Record<string, string[]>;
}

function copyFiles(image: Image, args: string, stages: ReadonlyMap<string, Image>): void {
  const [, stageName, source = ""] =
    /^(?:--from=(\w+) )?(\S+) \.$/.exec(args) ?? assert.fail(`Unsupported: COPY ${args}`);
  if (stageName) {
    const paths = globSync(join(stages.get(stageName)?.root ?? assert.fail(`Unknown stage ${stageName}`), source));
    assert.notEqual(paths.length, 0, `COPY ${args} matches no file`);
    for (const path of paths) cpSync(path, join(image.workingDirectory, basename(path)));
    return;
  }
  const trackedFiles = execFileSync("git", ["ls-files", "-z", source], { encoding: "utf8" }).split("\0");
  for (const path of trackedFiles.filter(existsSync)) cpSync(path, join(image.workingDirectory, path));
}

function applyInstruction(image: Image, instruction: string, args: string, stages: ReadonlyMap<string, Image>): void {
  switch (instruction) {
    case "WORKDIR":
      image.workingDirectory = join(image.root, args);
      mkdirSync(image.workingDirectory, { recursive: true });
      return;
    case "COPY":
      copyFiles(image, args, stages);
      return;
    case "RUN":
      // Only root may change a file's owner.
      if (args.startsWith("chown ") && process.getuid?.() !== 0) return;
      execFileSync("sh", ["-c", args], { cwd: image.workingDirectory, stdio: "inherit" });
      return;
    case "ENV": {
      const [name = "", value = ""] = args.split("=");
      image.env[name] = value.replace(/^\//, `${image.root}/`).replace("$PATH", process.env.PATH ?? "");
      return;
    }
    case "USER":
      image.user = args;
      return;
    case "HEALTHCHECK":
    case "ENTRYPOINT":
    case "CMD":
      image.commands[instruction] = JSON.parse(args.slice(args.indexOf("[")));
      return;
    default:
      assert.match(instruction, /^(VOLUME|EXPOSE)$/, `Unsupported instruction ${instruction}`);
  }
}

function buildImage(directory: string): Image {
  const stages = new Map<string, Image>();
  let image: Image | undefined;
  for (const [line, instruction = "", args = ""] of readFileSync("Dockerfile", "utf8").matchAll(/^([A-Z]+) (.*)$/gm)) {
    console.log(line);
    if (instruction === "FROM") {
      assert.equal(/^node:(\d+)/.exec(args)?.[1], process.versions.node.split(".")[0], "Node's major version differs");
      const root = join(directory, `stage-${stages.size}`);
      image = { root, workingDirectory: root, env: {}, user: "root", commands: {} };
      stages.set(/ AS (\w+)$/.exec(args)?.[1] ?? root, image);
    } else applyInstruction(image ?? assert.fail("The Dockerfile must start with FROM"), instruction, args, stages);
  }
  return image ?? assert.fail("The Dockerfile has no stage");
}

/** Starts the entry point on a free loopback port, runs the health check, and stops it as Docker does. */
async function checkContainer(image: Image, args: readonly string[]): Promise<void> {
  const { ENTRYPOINT = [], HEALTHCHECK: [healthProgram = "", ...healthArgs] = [] } = image.commands;
  const [program = "", ...programArgs] = [...ENTRYPOINT, ...args];
  const env = { ...image.env, HOOKLANE_HTTP_HOST: "127.0.0.1", HOOKLANE_HTTP_PORT: "0", HOOKLANE_PROBE_PORT: "0" };
  const child = spawn(program, programArgs, {
    cwd: image.workingDirectory,
    env,
    stdio: ["ignore", "pipe", "inherit"],
    timeout: 60_000,
  });
  const exited = once(child, "exit");
  let port: string | undefined;
  for await (const line of createInterface(child.stdout)) {
    port = /"url":"http:[^"]+:(\d+)"/.exec(line)?.[1];
    if (port) break;
  }
  child.stdout.resume();
  const isHealthy = (): boolean =>
    spawnSync(healthProgram, healthArgs, { env: { ...env, HOOKLANE_HTTP_PORT: port } }).status === 0;
  try {
    assert.ok(port && isHealthy(), `The health check fails for "${args}"`);
  } finally {
    child.kill("SIGTERM");
  }
  assert.deepEqual(await exited, [0, null], `"${args}" did not exit with 0 after SIGTERM`);
  assert.ok(!isHealthy(), `The health check passes after "${args}" has exited`);
}

function checkComposeFile(): void {
  const names = ["POSTGRES_PASSWORD", "HOOKLANE_OPERATOR_KEY", "HOOKLANE_TOKEN_SECRET", "HOOKLANE_ENCRYPTION_KEY"];
  const env = { PATH: process.env.PATH, ...Object.fromEntries(names.map((name) => [name, "placeholder"])) };
  execFileSync(process.env.DOCKER_COMPOSE ?? "docker-compose", ["config", "--quiet"], { env, stdio: "inherit" });
}

function checkVariableNames(): void {
  const source = globSync("src/cli/**/*.ts")
    .map((path) => readFileSync(path, "utf8"))
    .join("\n");
  for (const path of ["Dockerfile", "compose.yaml", "docs/docker.md", "docs/kubernetes.md"]) {
    for (const [name] of readFileSync(path, "utf8").matchAll(/HOOKLANE_[A-Z_]+/g)) {
      assert.ok(source.includes(`"${name.replace(/_FILE$/, "")}"`), `${path} names the unknown variable ${name}`);
    }
  }
}

checkVariableNames();
checkComposeFile();
using temporaryDirectory = mkdtempDisposableSync(join(tmpdir(), "hooklane-image-"));
const image = buildImage(temporaryDirectory.path);
assert.match(image.user, /^[1-9]\d*(:\d+)?$/, "The image must run as a numeric user other than root");
await checkContainer(image, image.commands.CMD ?? []);
await checkContainer(image, ["worker"]);
console.log("The deployment files passed.");
