import type { Database } from "../../store/database.ts";
import { getErrorCode } from "../../store/database-errors.ts";
import { selectClock, selectDurabilitySettings } from "../../store/queries/diagnosis.ts";
import { selectLaggingSequences } from "../../store/queries/sequences.ts";
import { assertShardCount } from "../../store/queries/shard-count.ts";
import { SCHEMA_VERSION } from "../../store/schema/migrations.ts";
import { summarizeError } from "../errors.ts";
import { formatAge } from "../terminal/text.ts";
import { createFailure, createOkFinding, createWarning, type Finding, withOkDefault } from "./finding.ts";

const SKEW_WARNING_MS = 5_000;
/** Standard Webhooks libraries reject a timestamp with a larger skew. */
const MAX_SKEW_MS = 300_000;

/** Hints by driver error code. For other codes, the message of the `HooklaneError` includes a hint. */
const CONNECTION_HINTS: Readonly<Record<string, string>> = {
  ECONNREFUSED: "Start PostgreSQL or MySQL, or correct the host and port in the URL.",
  ENOTFOUND: "Correct the host name in the URL.",
  "3D000": "Create the database, or correct its name in the URL.",
  SQLITE_NOTADB: "Specify the path of a SQLite file.",
};

export async function checkConnection(db: Database, label: string): Promise<Finding[]> {
  try {
    await db.run(selectClock);
    return [createOkFinding(`Connected to ${label}.`)];
  } catch (error) {
    const cause = (error as Error).cause ?? error;
    const hint = CONNECTION_HINTS[getErrorCode(cause, db.store)];
    if (hint) return [createFailure(`Cannot use ${label}: ${summarizeError(cause).message}`, hint)];
    return [{ status: "fail", message: `Cannot use ${label}: ${summarizeError(error).message}` }];
  }
}

export async function checkSchema(db: Database): Promise<Finding[]> {
  const { version, script, isCompatible, shardCount } = await db.inspect();
  if (version > SCHEMA_VERSION) {
    const message = `The schema is at version ${version}, and this release knows only ${SCHEMA_VERSION}.`;
    return [createFailure(message, 'Run "npm install hooklane@latest".')];
  }
  if (shardCount !== undefined) assertShardCount(shardCount, db.store);
  const shardsText = db.store.shards ? `, in ${db.store.shards.length} shards` : "";
  if (script === "") return [createOkFinding(`The schema is up to date, at version ${version}${shardsText}.`)];
  if (isCompatible)
    return [createWarning("An index has not been built, so some queries are slow.", 'Run "hooklane migrate".')];
  const message = version === 0 ? "Hooklane's tables are missing." : "The schema is older than this release.";
  return [createFailure(message, 'Run "hooklane migrate", or check that this is the right database and --schema.')];
}

export async function checkSequences(db: Database): Promise<Finding[]> {
  const rows = await Promise.all(db.listShards().map((shard) => shard.run(selectLaggingSequences)));
  const findings = rows
    .flat()
    .map(({ name, lastValue, maxKey }) =>
      createFailure(
        `Sequence ${name} is at ${lastValue}, behind the stored value ${maxKey}, as after a logical copy.`,
        'Run "hooklane migrate", which advances it.',
      ),
    );
  return withOkDefault(findings, "No sequence is behind its table.");
}

export async function checkClock(db: Database): Promise<Finding[]> {
  const before = Date.now();
  const [{ now } = { now: before }] = await db.run(selectClock);
  // The database read its clock between `before` and now, so query latency is not counted as skew.
  const skewMs = Math.max(before - now, now - Date.now(), 0);
  if (skewMs < SKEW_WARNING_MS) return [createOkFinding("This machine's clock agrees with the database's.")];
  const message = `This machine's clock is ${formatAge(skewMs)} ${before > now ? "ahead of" : "behind"} the database's.`;
  const hint = "Turn on time synchronisation (NTP) on both. Receivers reject timestamps with five minutes of skew.";
  return [(skewMs < MAX_SKEW_MS ? createWarning : createFailure)(message, hint)];
}

const CORRUPTION_RISK = "so a power failure can corrupt the database.";
const DATA_LOSS_RISK = "so a crash can lose the events that were accepted last.";
const NO_JOURNAL = createFailure(
  "SQLite has no journal on disk, so a crash can corrupt it.",
  "Run pragma journal_mode = wal.",
);
const READ_ONLY = createFailure("The connection is read-only.", "Connect to the primary, not to a standby.");
const FLUSH_LOG_HINT = 'Run "set persist innodb_flush_log_at_trx_commit = 1".';
const FULL_SYNC_HINT = "Run pragma synchronous = full on the app's database handle.";

function formatEnableHint(setting: string): string {
  return `Run "alter system set ${setting} = on" and "select pg_reload_conf()".`;
}

/** The database settings that reduce durability or throughput, keyed by `name=value`. */
const RISKY_SETTINGS: Readonly<Record<string, Finding>> = {
  "transaction_read_only=on": READ_ONLY,
  "fsync=off": createFailure(`fsync is off, ${CORRUPTION_RISK}`, formatEnableHint("fsync")),
  "full_page_writes=off": createWarning(
    `full_page_writes is off, ${CORRUPTION_RISK}`,
    formatEnableHint("full_page_writes"),
  ),
  "synchronous_commit=off": createFailure(
    `synchronous_commit is off, ${DATA_LOSS_RISK}`,
    "Turn it on wherever it is set: for the server, the database, the role or the connection.",
  ),
  "autovacuum=off": createWarning(
    "autovacuum is off, so the queue tables will grow and slow down.",
    formatEnableHint("autovacuum"),
  ),
  "read_only=1": READ_ONLY,
  "innodb_flush_log_at_trx_commit=0": createFailure(
    `innodb_flush_log_at_trx_commit is 0, ${DATA_LOSS_RISK}`,
    FLUSH_LOG_HINT,
  ),
  "innodb_flush_log_at_trx_commit=2": createWarning(
    "innodb_flush_log_at_trx_commit is 2, so a power failure can lose the last events.",
    FLUSH_LOG_HINT,
  ),
  "innodb_doublewrite=OFF": createWarning(
    `innodb_doublewrite is off, ${CORRUPTION_RISK}`,
    "Remove it from the server's options, and restart the server.",
  ),
  "binlog_format=STATEMENT": createFailure(
    "binlog_format is STATEMENT, under which InnoDB rejects writes at READ COMMITTED.",
    'Run "set persist binlog_format = ROW".',
  ),
  "autocommit=0": createFailure(
    "autocommit is off on this client's connections, so their reads never see new rows.",
    "Pass mysql() a URL, or turn autocommit on.",
  ),
  "file=": createFailure(
    "The database is in memory, so everything is lost on exit.",
    "Pass sqlite() the path of a file.",
  ),
  "journal_mode=off": NO_JOURNAL,
  "journal_mode=memory": NO_JOURNAL,
  "synchronous=0": createFailure(`synchronous is off, ${CORRUPTION_RISK}`, FULL_SYNC_HINT),
  "synchronous=1": createWarning("synchronous is normal, so a power failure can lose the last events.", FULL_SYNC_HINT),
};

export async function checkDurability(db: Database): Promise<Finding[]> {
  const settings = await db.run(selectDurabilitySettings);
  const findings = settings.flatMap(({ name, setting }) => RISKY_SETTINGS[`${name}=${setting}`] ?? []);
  return withOkDefault(findings, "A commit survives a crash and a power failure.");
}
