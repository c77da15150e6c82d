import type pg from "pg";
import type { Target } from "../receiver/targets.ts";
import { EVENT_TYPE } from "./events.ts";
import { vacuumAndCheckpoint } from "./seed-history.ts";

const TABLES = `
  create table webhook_endpoints (
    id uuid primary key default gen_random_uuid(), url text, secret text, previous_secret text,
    previous_secret_expires_at timestamptz, events varchar[] default '{*}', active boolean default true,
    description text, metadata jsonb, tenant_id text, consecutive_failures integer default 0, disabled_at timestamptz,
    disabled_reason text, created_at timestamptz default now() - interval '30 days', updated_at timestamptz default now());
  create table webhook_events (
    id uuid default gen_random_uuid(), event_type text, payload jsonb, tenant_id text, created_at timestamptz,
    idempotency_key text, correlation_id text, payload_purged_at timestamptz);
  create table webhook_deliveries (
    id uuid default gen_random_uuid(), event_id uuid, endpoint_id uuid, endpoint_url_snapshot text,
    signing_secret_snapshot text, secondary_signing_secret_snapshot text, status text default 'SENT',
    attempts integer default 1, max_attempts integer default 5, next_attempt_at timestamptz, claimed_at timestamptz,
    last_attempt_at timestamptz, completed_at timestamptz, response_status integer default 204, response_body text,
    latency_ms integer default 5, last_error text);
  create table webhook_delivery_attempts (
    id uuid default gen_random_uuid(), delivery_id uuid, attempt_number integer default 1, status text default 'SENT',
    response_status integer default 204, response_body text, response_body_truncated boolean default false,
    latency_ms integer default 5, last_error text, created_at timestamptz);`;

function renderHistory(events: number, tenants: number): string {
  return `
    insert into webhook_events (event_type, payload, tenant_id, created_at)
    select '${EVENT_TYPE}', jsonb_build_object('note', repeat(md5(n::text), 5)), 'tenant-' || n % ${tenants},
      now() - (${events} - n) * interval '500 ms'
    from generate_series(1, ${events}) n;
    insert into webhook_deliveries (event_id, endpoint_id, endpoint_url_snapshot, last_attempt_at, completed_at)
    select e.id, p.id, p.url, e.created_at, e.created_at from webhook_events e join webhook_endpoints p using (tenant_id);
    insert into webhook_delivery_attempts (delivery_id, created_at) select id, completed_at from webhook_deliveries;
    alter table webhook_events add primary key (id);
    alter table webhook_deliveries add primary key (id);
    alter table webhook_delivery_attempts add primary key (id), add unique (delivery_id, attempt_number);
    create index on webhook_deliveries (event_id);`;
}

/** The tables of `@nestarc/webhook`, in which each event was delivered to one endpoint. */
export async function seedNestarc(db: pg.Pool, targets: readonly Target[], events: number): Promise<void> {
  await db.query(TABLES);
  await db.query(
    `insert into webhook_endpoints (tenant_id, url, secret)
     select "tenantId", url, replace(secret, 'whsec_', '') from json_to_recordset($1) t ("tenantId" text, url text, secret text)`,
    [JSON.stringify(targets)],
  );
  await db.query(renderHistory(events, targets.length));
  await vacuumAndCheckpoint(db);
}
