import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { findFreePort, findProgram, PATH_DIRECTORIES } from "./daemon.ts";

const { RABBITMQ_BIN } = process.env;

/** Undefined on a machine without RabbitMQ 4. `RABBITMQ_BIN` names the directory that has it and Erlang. */
export const rabbitMqProgram = findProgram("rabbitmq-server", RABBITMQ_BIN ? [RABBITMQ_BIN] : PATH_DIRECTORIES);

export const RABBITMQ_LOGIN = { username: "shop", password: "p@ss/w:rd-0123" };
export const RABBITMQ_MAX_MESSAGE_BYTES = 262_144;

/** Resolves once the program has logged `ready`, with a function that kills its process group. */
async function startProcessGroup(program: string, args: string[], env: NodeJS.ProcessEnv, ready: RegExp) {
  const child: ChildProcess = spawn(program, args, { env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const killGroup = () =>
    child.exitCode === null && child.signalCode === null && process.kill(-(child.pid as number), "SIGKILL");
  process.once("exit", killGroup);
  const closed = once(child, "close").finally(() => process.off("exit", killGroup));
  let log = "";
  await new Promise<void>((resolve, reject) => {
    closed.then(() => reject(new Error(`${program} did not start:\n${log}`)), reject);
    for (const stream of [child.stdout, child.stderr]) {
      stream?.setEncoding("utf8").on("data", (text) => {
        log = (log + text).slice(-16_384);
        if (ready.test(log)) resolve();
      });
    }
  });
  return async () => {
    killGroup();
    await closed;
  };
}

/** Starts a broker, and an Erlang port mapper of its own, that listen only on loopback. */
export async function startRabbitMq(tls: { cert: string; key: string }) {
  const binDirectory = dirname(rabbitMqProgram as string);
  const directory = await mkdtemp(join(tmpdir(), "hooklane-rabbitmq-"));
  const [port, tlsPort, epmdPort, distributionPort] = await Promise.all(Array.from({ length: 4 }, findFreePort));
  const writeFile = (name: string, content: string) => {
    writeFileSync(join(directory, name), content);
    return join(directory, name);
  };
  const config = `
listeners.tcp.1 = 127.0.0.1:${port}
listeners.ssl.1 = 127.0.0.1:${tlsPort}
ssl_options.certfile = ${writeFile("cert.pem", tls.cert)}
ssl_options.keyfile = ${writeFile("key.pem", tls.key)}
ssl_options.verify = verify_none
distribution.listener.interface = 127.0.0.1
default_user = ${RABBITMQ_LOGIN.username}
default_pass = ${RABBITMQ_LOGIN.password}
max_message_size = ${RABBITMQ_MAX_MESSAGE_BYTES}
log.console = true
log.file = false
`;
  const env = {
    PATH: [binDirectory, process.env.PATH].join(delimiter),
    HOME: directory,
    LANG: "C.UTF-8",
    ERL_EPMD_ADDRESS: "127.0.0.1",
    ERL_EPMD_PORT: String(epmdPort),
    ERL_CRASH_DUMP_SECONDS: "0",
    RABBITMQ_NODENAME: "test@localhost",
    RABBITMQ_DIST_PORT: String(distributionPort),
    RABBITMQ_CONFIG_FILE: writeFile("rabbitmq.conf", config),
    RABBITMQ_ENABLED_PLUGINS_FILE: writeFile("enabled_plugins", "[]."),
    RABBITMQ_MNESIA_BASE: join(directory, "data"),
    RABBITMQ_LOG_BASE: join(directory, "log"),
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: "+S 2 +sbwt none +sbwtdcpu none +sbwtdio none",
  };
  const killPortMapper = await startProcessGroup(join(binDirectory, "epmd"), ["-d"], env, /epmd running/);
  const startBroker = () => startProcessGroup(rabbitMqProgram as string, [], env, /Server startup complete/);
  let killBroker = await startBroker();
  return {
    port,
    tlsPort,
    /** With SIGKILL, so that only what the broker has written to disk survives. */
    kill: () => killBroker(),
    async start() {
      killBroker = await startBroker();
    },
    async close() {
      await killBroker();
      await killPortMapper();
      rmSync(directory, { recursive: true, force: true });
    },
  };
}
