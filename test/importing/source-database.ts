import { randomBytes, randomUUID } from "node:crypto";
import { type ImportOptions, type ImportReport, importNestarc } from "hooklane";
import pg from "pg";
import { describe } from "vitest";
import { type createTestApi, type Dialect, onEachDatabase } from "../support/fixtures.ts";
import { createTestDatabase, postgresUrl } from "../support/postgres.ts";

const RESULT_COLUMNS = "response_status int, response_body text, latency_ms int, last_error text";

/** The tables of @nestarc/webhook 0.13. */
const CREATE_TABLES = `
create table webhook_endpoints (id uuid primary key, url varchar not null, secret varchar not null, previous_secret text,
  previous_secret_expires_at timestamptz, events varchar[] not null, active boolean not null default true,
  description varchar, metadata jsonb, tenant_id varchar, consecutive_failures int not null default 0,
  disabled_at timestamptz, disabled_reason varchar, created_at timestamptz not null, updated_at timestamptz default now());
create table webhook_events (id uuid primary key, event_type varchar not null, payload jsonb not null, tenant_id varchar,
  idempotency_key varchar, correlation_id varchar, payload_purged_at timestamptz, created_at timestamptz not null);
create table webhook_deliveries (id uuid primary key, event_id uuid not null references webhook_events,
  endpoint_id uuid not null references webhook_endpoints, endpoint_url_snapshot text, signing_secret_snapshot text,
  secondary_signing_secret_snapshot text, status varchar not null, attempts int not null default 0,
  max_attempts int not null default 5, next_attempt_at timestamptz, claimed_at timestamptz, last_attempt_at timestamptz,
  completed_at timestamptz, ${RESULT_COLUMNS});
create index on webhook_deliveries (event_id);
create table webhook_delivery_attempts (id uuid primary key, delivery_id uuid not null references webhook_deliveries,
  attempt_number int not null, status varchar not null, response_body_truncated boolean not null default false,
  created_at timestamptz not null, ${RESULT_COLUMNS}, unique (delivery_id, attempt_number));`;

const START_TIME = Date.now();

export const getDateHoursAgo = (hours: number) => new Date(START_TIME - hours * 3_600_000);

export const createSecret = (bytes = 32) => randomBytes(bytes).toString("base64");

type Row = Record<string, unknown>;

/** Writes rows as @nestarc/webhook would. */
function createSourceWriter(client: pg.Pool, receiverUrl: string) {
  async function insert(table: string, fields: Row) {
    const row = { id: randomUUID(), ...fields };
    const placeholders = Object.keys(row).map((_, index) => `$${index + 1}`);
    await client.query(
      `insert into webhook_${table} (${Object.keys(row)}) values (${placeholders})`,
      Object.values(row),
    );
    return row as Row & { id: string };
  }

  async function update(table: string, id: string, changes: Row) {
    const assignments = Object.keys(changes).map((column, index) => `${column} = $${index + 2}`);
    await client.query(`update webhook_${table} set ${assignments} where id = $1`, [id, ...Object.values(changes)]);
  }

  /** Records a further attempt, with the response status `code`. */
  async function insertAttempt(id: string, code: number, status = code === 200 ? "SENT" : "PENDING") {
    const { rows } = await client.query("select attempts + 1 as n from webhook_deliveries where id = $1", [id]);
    const [{ n }, at] = [rows[0], getDateHoursAgo(2)];
    const result = { status, response_status: code, response_body: `reply ${n}`, latency_ms: 40 };
    await insert("delivery_attempts", { ...result, delivery_id: id, attempt_number: n, created_at: at });
    const completed_at = status === "PENDING" ? null : at;
    await update("deliveries", id, { ...result, attempts: n, last_attempt_at: at, completed_at });
  }

  const insertEndpoint = (row: Row = {}) =>
    insert("endpoints", {
      url: `${receiverUrl}/`,
      secret: createSecret(),
      events: ["*"],
      created_at: getDateHoursAgo(9),
      ...row,
    });
  const insertEvent = (row: Row = {}) =>
    insert("events", { event_type: "a.b", payload: "{}", created_at: getDateHoursAgo(3), ...row });
  const insertDelivery = (event_id: string, endpoint_id: string, row: Row = {}) =>
    insert("deliveries", { event_id, endpoint_id, status: "PENDING", next_attempt_at: getDateHoursAgo(1), ...row });

  return {
    query: (text: string) => client.query(text),
    update,
    insertAttempt,
    insertEndpoint,
    insertEvent,
    insertDelivery,
    /** Inserts an event and its pending delivery to one endpoint. */
    async enqueueEvent(endpointId: string, eventRow: Row = {}, deliveryRow: Row = {}) {
      const { id: eventId } = await insertEvent(eventRow);
      return { eventId, id: (await insertDelivery(eventId, endpointId, deliveryRow)).id };
    },
  };
}

interface ImportFixtures {
  /** On PostgreSQL it shares Hooklane's database. */
  source: ReturnType<typeof createSourceWriter> & { from: string | undefined };
  runImport(options?: ImportOptions): Promise<ImportReport>;
}

function withSourceDatabase(test: ReturnType<typeof createTestApi>) {
  return test.extend<ImportFixtures>({
    source: async ({ database, receiver }, use) => {
      const separateDatabase = database.dialect === "postgres" ? undefined : await createTestDatabase();
      const client = new pg.Pool({ connectionString: separateDatabase?.url ?? database.location, max: 1 }).on(
        "error",
        () => {},
      );
      await client.query(CREATE_TABLES);
      await use({ ...createSourceWriter(client, receiver.url), from: separateDatabase?.url });
      await client.end();
      await separateDatabase?.drop();
    },
    runImport: ({ hooks, source }, use) => use((options) => importNestarc(hooks, { from: source.from, ...options })),
  });
}

export function onEachImportTarget(suite: (test: ReturnType<typeof withSourceDatabase>, dialect: Dialect) => void) {
  describe.skipIf(!postgresUrl)("into", () =>
    onEachDatabase((test, dialect) => suite(withSourceDatabase(test), dialect)),
  );
}

export const createCounts = (fields: object = {}) => ({ added: 0, updated: 0, unchanged: 0, skipped: 0, ...fields });
