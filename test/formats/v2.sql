create schema hooklane;
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE hooklane.api_keys (
    id uuid NOT NULL,
    key_hash text NOT NULL COLLATE pg_catalog."C",
    key_prefix text NOT NULL,
    name text NOT NULL,
    scopes text NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    ordinal bigint NOT NULL,
    expires_at bigint,
    last_used_at bigint,
    revoked_at bigint
);
CREATE TABLE hooklane.attempts (
    delivery_id bigint NOT NULL,
    started_at bigint NOT NULL,
    number integer NOT NULL,
    latency_ms integer NOT NULL,
    response_status integer,
    response_truncated integer NOT NULL,
    url text NOT NULL,
    response_body text,
    failure_kind text,
    error text,
    validation_reason text,
    resolved_ip text,
    hidden_from text,
    request_headers text,
    response_headers text
);
CREATE TABLE hooklane.audit_entries (
    created_at bigint NOT NULL,
    ordinal bigint NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    action text NOT NULL COLLATE pg_catalog."C",
    target_id text COLLATE pg_catalog."C",
    actor text NOT NULL COLLATE pg_catalog."C",
    via text NOT NULL,
    actor_role text NOT NULL,
    credential_id text,
    details text NOT NULL,
    item_count bigint
);
CREATE TABLE hooklane.clock_watermark (
    only_row integer NOT NULL,
    observed_at bigint NOT NULL,
    CONSTRAINT clock_watermark_only_row_check CHECK ((only_row = 1))
)
WITH (fillfactor='50', autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_threshold='5000', vacuum_truncate='false');
CREATE TABLE hooklane.deliveries (
    id bigint NOT NULL,
    event_seq bigint NOT NULL,
    endpoint_key bigint NOT NULL,
    replay bigint DEFAULT 0 NOT NULL,
    revision bigint NOT NULL,
    created_at bigint NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    max_attempts integer,
    terminal_status text,
    ended_at bigint,
    reason text,
    imported_id uuid
);
CREATE SEQUENCE hooklane.delivery_ids
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE hooklane.delivery_stats (
    scope text NOT NULL COLLATE pg_catalog."C",
    scope_id text NOT NULL COLLATE pg_catalog."C",
    period_start bigint NOT NULL,
    attempts bigint NOT NULL,
    accepted_attempts bigint NOT NULL,
    delivered bigint NOT NULL,
    failed bigint NOT NULL,
    latency_sum bigint NOT NULL,
    latency_max bigint NOT NULL,
    is_pruned integer NOT NULL,
    updated_at bigint NOT NULL
)
WITH (fillfactor='70', autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_threshold='5000', vacuum_truncate='false');
CREATE TABLE hooklane.encryption_key_tag (
    only_row integer NOT NULL,
    tag text NOT NULL,
    CONSTRAINT encryption_key_tag_only_row_check CHECK ((only_row = 1))
);
CREATE TABLE hooklane.endpoints (
    key bigint NOT NULL,
    id uuid NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL,
    revision bigint NOT NULL,
    created_at bigint NOT NULL,
    search_text text DEFAULT ''::text NOT NULL,
    search_revision bigint,
    unique_key text COLLATE pg_catalog."C"
);
CREATE SEQUENCE hooklane.event_seqs
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE hooklane.event_types (
    name text NOT NULL COLLATE pg_catalog."C",
    description text,
    data_schema text,
    example text,
    metadata text,
    validates integer NOT NULL,
    archived integer NOT NULL,
    search_text text NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL
);
CREATE TABLE hooklane.event_types_version (
    only_row integer NOT NULL,
    version text NOT NULL,
    CONSTRAINT event_types_version_only_row_check CHECK ((only_row = 1))
);
CREATE TABLE hooklane.events (
    seq bigint NOT NULL,
    created_at bigint NOT NULL,
    id uuid NOT NULL,
    broadcast integer NOT NULL,
    via_outbox integer DEFAULT 0 NOT NULL,
    size integer NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL COLLATE pg_catalog."C",
    expires_at bigint,
    purged_at bigint,
    idempotency_key text COLLATE pg_catalog."C",
    correlation_id text COLLATE pg_catalog."C",
    subject text COLLATE pg_catalog."C",
    channels text,
    endpoint_ids text,
    trace text,
    body text,
    envelope integer,
    deliver_at bigint,
    ordering_key text COLLATE pg_catalog."C",
    cancelled_at bigint
);
CREATE TABLE hooklane.history_lock (
    only_row integer NOT NULL,
    acquisition_count bigint NOT NULL,
    CONSTRAINT turns_only_row_check CHECK ((only_row = 1))
)
WITH (fillfactor='50', autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_threshold='5000', vacuum_truncate='false');
CREATE TABLE hooklane.id_cipher_key (
    only_row integer NOT NULL,
    secret text NOT NULL,
    CONSTRAINT mask_only_row_check CHECK ((only_row = 1))
);
CREATE TABLE hooklane.idempotent_requests (
    request_hash text NOT NULL COLLATE pg_catalog."C",
    expires_at bigint NOT NULL,
    tenant text COLLATE pg_catalog."C",
    response text
);
CREATE TABLE hooklane.imported_endpoints (
    endpoint_key bigint NOT NULL,
    revision bigint NOT NULL,
    fingerprint text NOT NULL
);
CREATE TABLE hooklane.lanes (
    endpoint_key bigint NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    owner bigint,
    fence bigint DEFAULT 0 NOT NULL,
    version bigint DEFAULT 0 NOT NULL,
    queue_generation bigint DEFAULT 0 NOT NULL,
    due_at bigint,
    blocked_until bigint DEFAULT 0 NOT NULL,
    low_watermark_id bigint DEFAULT 0 NOT NULL,
    blocked_reason text,
    next_request_at bigint DEFAULT 0 NOT NULL,
    restarts integer DEFAULT 0 NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    opened_at bigint,
    probe_at bigint,
    probes integer DEFAULT 0 NOT NULL,
    failing_since bigint,
    retry_after_until bigint DEFAULT 0 NOT NULL,
    failed_deliveries integer DEFAULT 0 NOT NULL
)
WITH (fillfactor='50', autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_threshold='5000', vacuum_truncate='false');
CREATE TABLE hooklane.leaders (
    role text NOT NULL,
    worker_id bigint NOT NULL
);
CREATE TABLE hooklane.migrations (
    version integer NOT NULL,
    applied_at bigint NOT NULL
);
CREATE TABLE hooklane.outbox (
    seq bigint NOT NULL,
    endpoint_key bigint,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    stream text DEFAULT chr(1) NOT NULL COLLATE pg_catalog."C",
    routed_until_key bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='100', autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_threshold='5000', vacuum_truncate='false');
CREATE TABLE hooklane.queue (
    id bigint NOT NULL,
    endpoint_key bigint NOT NULL,
    event_seq bigint NOT NULL,
    revision bigint NOT NULL,
    due_at bigint DEFAULT 0 NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    counted_attempts integer DEFAULT 0 NOT NULL,
    max_attempts integer,
    planned_at bigint,
    expires_at bigint,
    kind integer DEFAULT 0 NOT NULL,
    enqueued_at bigint DEFAULT 0 NOT NULL,
    deliver_at bigint,
    ordering_key text COLLATE pg_catalog."C"
)
WITH (fillfactor='100', autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_threshold='5000', vacuum_truncate='false');
CREATE TABLE hooklane.retention_checkpoints (
    name text NOT NULL,
    scanned_until bigint DEFAULT 0 NOT NULL,
    completed_until bigint DEFAULT 0 NOT NULL,
    revisit_at bigint DEFAULT 0 NOT NULL,
    rewinds bigint DEFAULT 0 NOT NULL,
    full_scan_at bigint DEFAULT 0 NOT NULL
);
CREATE TABLE hooklane.revisions (
    seq bigint NOT NULL,
    endpoint_key bigint NOT NULL,
    created_at bigint NOT NULL,
    state text NOT NULL,
    subscription text NOT NULL,
    settings text NOT NULL
);
CREATE TABLE hooklane.revocation_tag (
    only_row integer NOT NULL,
    tag text NOT NULL,
    CONSTRAINT revocation_tag_only_row_check CHECK ((only_row = 1))
);
CREATE TABLE hooklane.shard_layout (
    only_row integer NOT NULL,
    shard_count integer NOT NULL,
    CONSTRAINT shard_layout_only_row_check CHECK ((only_row = 1))
);
CREATE TABLE hooklane.tenant_deletions (
    tenant text NOT NULL COLLATE pg_catalog."C",
    started_at bigint NOT NULL
);
CREATE TABLE hooklane.tenant_shards (
    tenant text NOT NULL COLLATE pg_catalog."C",
    shard_index integer NOT NULL
);
CREATE TABLE hooklane.tenants (
    id text NOT NULL COLLATE pg_catalog."C",
    name text,
    external_id text COLLATE pg_catalog."C",
    metadata text,
    search_text text NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL
);
CREATE TABLE hooklane.tokens (
    id uuid NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    actor text NOT NULL COLLATE pg_catalog."C",
    expires_at bigint NOT NULL
);
CREATE TABLE hooklane.transformed_bodies (
    delivery_id bigint NOT NULL,
    body text NOT NULL
);
CREATE TABLE hooklane.worker_leases (
    id bigint NOT NULL,
    name text NOT NULL,
    started_at bigint NOT NULL,
    seen_at bigint NOT NULL,
    lease_until bigint NOT NULL,
    busy_lanes integer DEFAULT 0 NOT NULL,
    in_flight integer DEFAULT 0 NOT NULL,
    problem text
);
INSERT INTO hooklane.api_keys (id, key_hash, key_prefix, name, scopes, tenant, created_at, ordinal, expires_at, last_used_at, revoked_at) VALUES ('01a2f615-ac82-7490-a53d-5719d7d82cf6', 'e63b4f367a7a8fd3b6a584513ff07883c625b7930aed5fcae09ac16b9b45ceb5', 'hlk_Mb2W7s', 'revoked', '["read"]', '', 1799424945282, 107662848286551, NULL, NULL, 1799424945284);
INSERT INTO hooklane.api_keys (id, key_hash, key_prefix, name, scopes, tenant, created_at, ordinal, expires_at, last_used_at, revoked_at) VALUES ('01a2f615-ac85-7ba0-81fb-13febe97162b', '7bffea96ea35ba5f237b938d35051924aa0d22860ffb169935098a893402a5cc', 'hlk_EyOwiz', 'reader', '["read"]', 'features', 1799424945285, 107662848335703, NULL, NULL, NULL);
INSERT INTO hooklane.attempts (delivery_id, started_at, number, latency_ms, response_status, response_truncated, url, response_body, failure_kind, error, validation_reason, resolved_ip, hidden_from, request_headers, response_headers) VALUES (1, 1799424945168, 1, 2, 503, 0, 'http://127.0.0.1:43425/', NULL, 'http_error', 'HTTP 503 Service Unavailable', NULL, NULL, NULL, '{"content-type":"application/json","user-agent":"Hooklane","accept":"*/*","svix-id":"01a2f615-abda-7a22-8e8c-488f6c7f0785","svix-timestamp":"1799424945","svix-signature":"v1,WouD/cL+92tW7uKcNoZ02OKaLbspYxfK82eW+QegccQ= v1,fbxP72jJcjzKe6qefzYnQAtYLJOsRNWJfMRb6q1M3VQ="}', '{"x-request-id":"trace","date":"Fri, 08 Jan 2027 16:15:45 GMT","connection":"keep-alive","keep-alive":"timeout=5","transfer-encoding":"chunked"}');
INSERT INTO hooklane.attempts (delivery_id, started_at, number, latency_ms, response_status, response_truncated, url, response_body, failure_kind, error, validation_reason, resolved_ip, hidden_from, request_headers, response_headers) VALUES (8, 1799424945457, 1, 2, 200, 0, 'http://127.0.0.1:43191/', 'delivered', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO hooklane.attempts (delivery_id, started_at, number, latency_ms, response_status, response_truncated, url, response_body, failure_kind, error, validation_reason, resolved_ip, hidden_from, request_headers, response_headers) VALUES (9, 1799424945516, 1, 2, 400, 0, 'http://127.0.0.1:43191/', 'failed', 'http_error', 'HTTP 400 Bad Request', NULL, NULL, NULL, '{"content-type":"application/json","user-agent":"Hooklane","accept":"*/*","webhook-id":"01a2f615-ad56-782a-af6d-ac1191e7aee9","webhook-timestamp":"1799424945","webhook-signature":"v1,AebAta1kS7Cotcad0m83MuLzEIIZnPiMoTbG/u1Gqy4=","x-token":"********"}', '{"date":"Fri, 08 Jan 2027 16:15:45 GMT","connection":"keep-alive","keep-alive":"timeout=5","transfer-encoding":"chunked"}');
INSERT INTO hooklane.attempts (delivery_id, started_at, number, latency_ms, response_status, response_truncated, url, response_body, failure_kind, error, validation_reason, resolved_ip, hidden_from, request_headers, response_headers) VALUES (10, 1799424945594, 1, 2, 503, 0, 'http://127.0.0.1:43191/', 'retrying', 'http_error', 'HTTP 503 Service Unavailable', NULL, NULL, NULL, '{"content-type":"application/json","user-agent":"Hooklane","accept":"*/*","webhook-id":"01a2f615-ad99-7244-9535-f460e0f503a9","webhook-timestamp":"1799424945","webhook-signature":"v1,KVBVAblVuwvQSVWL80Ftg7oDfKyhGnqiL+QIteW4XJM=","x-token":"********"}', '{"date":"Fri, 08 Jan 2027 16:15:45 GMT","connection":"keep-alive","keep-alive":"timeout=5","transfer-encoding":"chunked"}');
INSERT INTO hooklane.audit_entries (created_at, ordinal, tenant, action, target_id, actor, via, actor_role, credential_id, details, item_count) VALUES (1799424945079, 107662848106328, '', 'event_type.upserted', 'keyed', 'library', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane.audit_entries (created_at, ordinal, tenant, action, target_id, actor, via, actor_role, credential_id, details, item_count) VALUES (1799424945082, 107662848122712, '', 'event_type.upserted', 'archived', 'library', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane.audit_entries (created_at, ordinal, tenant, action, target_id, actor, via, actor_role, credential_id, details, item_count) VALUES (1799424945086, 107662848139096, 'features', 'endpoint.created', '01a2f615-abbc-72ad-8c82-70dfd6ea2e3f', 'fixture', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane.audit_entries (created_at, ordinal, tenant, action, target_id, actor, via, actor_role, credential_id, details, item_count) VALUES (1799424945101, 107662848155480, 'features', 'endpoint.secret_rotated', '01a2f615-abbc-72ad-8c82-70dfd6ea2e3f', 'fixture', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane.audit_entries (created_at, ordinal, tenant, action, target_id, actor, via, actor_role, credential_id, details, item_count) VALUES (1799424945105, 107662848171864, 'features', 'endpoint.created', '01a2f615-abd0-7c08-9315-7611edeb355c', 'fixture', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane.audit_entries (created_at, ordinal, tenant, action, target_id, actor, via, actor_role, credential_id, details, item_count) VALUES (1799424945109, 107662848188248, 'features', 'endpoint.paused', '01a2f615-abd0-7c08-9315-7611edeb355c', 'fixture', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane.audit_entries (created_at, ordinal, tenant, action, target_id, actor, via, actor_role, credential_id, details, item_count) VALUES (1799424945111, 107662848204632, 'features', 'endpoint.created', '01a2f615-abd6-7cde-b4aa-300466f9a58b', 'fixture', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane.audit_entries (created_at, ordinal, tenant, action, target_id, actor, via, actor_role, credential_id, details, item_count) VALUES (1799424945113, 107662848221016, 'features', 'endpoint.created', '01a2f615-abd8-7e55-8324-ad7cf936c2a1', 'fixture', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane.audit_entries (created_at, ordinal, tenant, action, target_id, actor, via, actor_role, credential_id, details, item_count) VALUES (1799424945213, 107662848237400, 'features', 'event.cancelled', '01a2f615-abe2-749c-b77e-8c789c1769bd', 'fixture', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane.audit_entries (created_at, ordinal, tenant, action, target_id, actor, via, actor_role, credential_id, details, item_count) VALUES (1799424945217, 107662848253784, 'features', 'delivery.cancelled', NULL, 'fixture', 'library', 'operator', NULL, '{}', 1);
INSERT INTO hooklane.audit_entries (created_at, ordinal, tenant, action, target_id, actor, via, actor_role, credential_id, details, item_count) VALUES (1799424945222, 107662848270168, 'features', 'endpoint.paused', '01a2f615-abbc-72ad-8c82-70dfd6ea2e3f', 'fixture', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane.audit_entries (created_at, ordinal, tenant, action, target_id, actor, via, actor_role, credential_id, details, item_count) VALUES (1799424945282, 107662848302936, '', 'api_key.created', '01a2f615-ac82-7490-a53d-5719d7d82cf6', 'library', 'library', 'operator', NULL, '{"name":"revoked","scopes":["read"]}', NULL);
INSERT INTO hooklane.audit_entries (created_at, ordinal, tenant, action, target_id, actor, via, actor_role, credential_id, details, item_count) VALUES (1799424945284, 107662848319320, '', 'api_key.revoked', '01a2f615-ac82-7490-a53d-5719d7d82cf6', 'library', 'library', 'operator', NULL, '{}', 1);
INSERT INTO hooklane.audit_entries (created_at, ordinal, tenant, action, target_id, actor, via, actor_role, credential_id, details, item_count) VALUES (1799424945285, 107662848352088, 'features', 'api_key.created', '01a2f615-ac85-7ba0-81fb-13febe97162b', 'library', 'library', 'operator', NULL, '{"name":"reader","scopes":["read"]}', NULL);
INSERT INTO hooklane.audit_entries (created_at, ordinal, tenant, action, target_id, actor, via, actor_role, credential_id, details, item_count) VALUES (1799424945286, 107662848368472, 'features', 'token.created', '01a2f615-ac86-7262-ba7c-bdf76c93088b', 'library', 'library', 'operator', NULL, '{"actor":"user","readOnly":false,"expiresAt":"2027-01-08T17:15:46.000Z"}', NULL);
INSERT INTO hooklane.audit_entries (created_at, ordinal, tenant, action, target_id, actor, via, actor_role, credential_id, details, item_count) VALUES (1799424945348, 107662848384856, 'app_3ObvBRUA6HWTNy68MlQeQGA1A3u', 'tenant.upserted', 'app_3ObvBRUA6HWTNy68MlQeQGA1A3u', 'operator', 'operator_key', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane.audit_entries (created_at, ordinal, tenant, action, target_id, actor, via, actor_role, credential_id, details, item_count) VALUES (1799424945352, 107662848401240, 'features', 'tenant.upserted', 'features', 'library', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane.audit_entries (created_at, ordinal, tenant, action, target_id, actor, via, actor_role, credential_id, details, item_count) VALUES (1799424945383, 107662848417624, 'active', 'endpoint.created', '01a2f615-ace5-7204-8e08-45a849c35dd7', 'library', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane.audit_entries (created_at, ordinal, tenant, action, target_id, actor, via, actor_role, credential_id, details, item_count) VALUES (1799424945391, 107662848434008, 'paused', 'endpoint.created', '01a2f615-ace9-7bde-af16-52f0cd7f5682', 'library', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane.audit_entries (created_at, ordinal, tenant, action, target_id, actor, via, actor_role, credential_id, details, item_count) VALUES (1799424945403, 107662848450392, 'paused', 'endpoint.paused', '01a2f615-ace9-7bde-af16-52f0cd7f5682', 'library', 'library', 'operator', NULL, '{}', NULL);
INSERT INTO hooklane.audit_entries (created_at, ordinal, tenant, action, target_id, actor, via, actor_role, credential_id, details, item_count) VALUES (1799424945650, 107662848466776, 'active', 'endpoint.updated', '01a2f615-ace5-7204-8e08-45a849c35dd7', 'library', 'library', 'operator', NULL, '{"fields":["metadata"]}', NULL);
INSERT INTO hooklane.clock_watermark (only_row, observed_at) VALUES (1, 1799424945635);
INSERT INTO hooklane.deliveries (id, event_seq, endpoint_key, replay, revision, created_at, tenant, max_attempts, terminal_status, ended_at, reason, imported_id) VALUES (1, 7, 1, 0, 2, 1799424945155, 'features', NULL, NULL, NULL, NULL, NULL);
INSERT INTO hooklane.deliveries (id, event_seq, endpoint_key, replay, revision, created_at, tenant, max_attempts, terminal_status, ended_at, reason, imported_id) VALUES (2, 8, 1, 0, 2, 1799424945155, 'features', NULL, NULL, NULL, NULL, NULL);
INSERT INTO hooklane.deliveries (id, event_seq, endpoint_key, replay, revision, created_at, tenant, max_attempts, terminal_status, ended_at, reason, imported_id) VALUES (3, 9, 1, 0, 2, 1799424945155, 'features', NULL, NULL, NULL, NULL, NULL);
INSERT INTO hooklane.deliveries (id, event_seq, endpoint_key, replay, revision, created_at, tenant, max_attempts, terminal_status, ended_at, reason, imported_id) VALUES (5, 11, 3, 0, 4, 1799424945155, 'features', NULL, NULL, NULL, NULL, NULL);
INSERT INTO hooklane.deliveries (id, event_seq, endpoint_key, replay, revision, created_at, tenant, max_attempts, terminal_status, ended_at, reason, imported_id) VALUES (6, 12, 3, 0, 4, 1799424945155, 'features', NULL, NULL, NULL, NULL, NULL);
INSERT INTO hooklane.deliveries (id, event_seq, endpoint_key, replay, revision, created_at, tenant, max_attempts, terminal_status, ended_at, reason, imported_id) VALUES (4, 10, 1, 0, 2, 1799424945155, 'features', NULL, 'cancelled', 1799424945217, 'The event was cancelled.', NULL);
INSERT INTO hooklane.deliveries (id, event_seq, endpoint_key, replay, revision, created_at, tenant, max_attempts, terminal_status, ended_at, reason, imported_id) VALUES (7, 14, 1, 0, 13, 1799424945251, 'features', NULL, NULL, NULL, NULL, NULL);
INSERT INTO hooklane.deliveries (id, event_seq, endpoint_key, replay, revision, created_at, tenant, max_attempts, terminal_status, ended_at, reason, imported_id) VALUES (8, 18, 15, 0, 15, 1799424945438, 'active', NULL, NULL, NULL, NULL, NULL);
INSERT INTO hooklane.deliveries (id, event_seq, endpoint_key, replay, revision, created_at, tenant, max_attempts, terminal_status, ended_at, reason, imported_id) VALUES (9, 19, 15, 0, 15, 1799424945510, 'active', NULL, 'failed', 1799424945519, NULL, NULL);
INSERT INTO hooklane.deliveries (id, event_seq, endpoint_key, replay, revision, created_at, tenant, max_attempts, terminal_status, ended_at, reason, imported_id) VALUES (10, 20, 15, 0, 15, 1799424945580, 'active', NULL, NULL, NULL, NULL, NULL);
INSERT INTO hooklane.deliveries (id, event_seq, endpoint_key, replay, revision, created_at, tenant, max_attempts, terminal_status, ended_at, reason, imported_id) VALUES (11, 21, 16, 0, 17, 1799424945637, 'paused', NULL, NULL, NULL, NULL, NULL);
INSERT INTO hooklane.delivery_stats (scope, scope_id, period_start, attempts, accepted_attempts, delivered, failed, latency_sum, latency_max, is_pruned, updated_at) VALUES ('endpoint', '1', 1799424900000, 1, 0, 0, 0, 2, 2, 0, 1799424945175);
INSERT INTO hooklane.delivery_stats (scope, scope_id, period_start, attempts, accepted_attempts, delivered, failed, latency_sum, latency_max, is_pruned, updated_at) VALUES ('tenant', 'features', 1799424900000, 1, 0, 0, 0, 2, 2, 0, 1799424945175);
INSERT INTO hooklane.delivery_stats (scope, scope_id, period_start, attempts, accepted_attempts, delivered, failed, latency_sum, latency_max, is_pruned, updated_at) VALUES ('endpoint', '15', 1799424900000, 3, 1, 1, 1, 6, 2, 0, 1799424945599);
INSERT INTO hooklane.delivery_stats (scope, scope_id, period_start, attempts, accepted_attempts, delivered, failed, latency_sum, latency_max, is_pruned, updated_at) VALUES ('tenant', 'active', 1799424900000, 3, 1, 1, 1, 6, 2, 0, 1799424945599);
INSERT INTO hooklane.delivery_stats (scope, scope_id, period_start, attempts, accepted_attempts, delivered, failed, latency_sum, latency_max, is_pruned, updated_at) VALUES ('total', '', 1799424900000, 4, 1, 1, 1, 8, 2, 0, 1799424945599);
INSERT INTO hooklane.endpoints (key, id, tenant, state, revision, created_at, search_text, search_revision, unique_key) VALUES (3, '01a2f615-abd0-7c08-9315-7611edeb355c', 'features', 'paused', 4, 1799424945105, ' http://127.0.0.1:43425/', 4, 'external:batched');
INSERT INTO hooklane.endpoints (key, id, tenant, state, revision, created_at, search_text, search_revision, unique_key) VALUES (5, '01a2f615-abd6-7cde-b4aa-300466f9a58b', 'features', 'paused', 5, 1799424945111, ' http://127.0.0.1:43425/', 5, 'external:oauth2');
INSERT INTO hooklane.endpoints (key, id, tenant, state, revision, created_at, search_text, search_revision, unique_key) VALUES (6, '01a2f615-abd8-7e55-8324-ad7cf936c2a1', 'features', 'paused', 6, 1799424945113, ' amqp://127.0.0.1:43425?routingkey=orders', 6, 'external:queue');
INSERT INTO hooklane.endpoints (key, id, tenant, state, revision, created_at, search_text, search_revision, unique_key) VALUES (1, '01a2f615-abbc-72ad-8c82-70dfd6ea2e3f', 'features', 'paused', 13, 1799424945086, ' http://127.0.0.1:43425/', 13, 'external:keyed');
INSERT INTO hooklane.endpoints (key, id, tenant, state, revision, created_at, search_text, search_revision, unique_key) VALUES (16, '01a2f615-ace9-7bde-af16-52f0cd7f5682', 'paused', 'paused', 17, 1799424945391, ' http://127.0.0.1:43191/', 17, NULL);
INSERT INTO hooklane.endpoints (key, id, tenant, state, revision, created_at, search_text, search_revision, unique_key) VALUES (15, '01a2f615-ace5-7204-8e08-45a849c35dd7', 'active', 'active', 22, 1799424945383, ' http://127.0.0.1:43191/', 22, NULL);
INSERT INTO hooklane.event_types (name, description, data_schema, example, metadata, validates, archived, search_text, created_at, updated_at) VALUES ('keyed', 'é😀', '{"type":"object","required":["n"]}', '{"n":0}', NULL, 1, 0, 'keyed
é😀', 1799424945079, 1799424945079);
INSERT INTO hooklane.event_types (name, description, data_schema, example, metadata, validates, archived, search_text, created_at, updated_at) VALUES ('archived', NULL, NULL, NULL, NULL, 1, 1, 'archived
', 1799424945082, 1799424945082);
INSERT INTO hooklane.event_types_version (only_row, version) VALUES (1, 'bc49bb33-e39d-45c2-89d2-97c66801df61');
INSERT INTO hooklane.events (seq, created_at, id, broadcast, via_outbox, size, tenant, type, expires_at, purged_at, idempotency_key, correlation_id, subject, channels, endpoint_ids, trace, body, envelope, deliver_at, ordering_key, cancelled_at) VALUES (7, 1799424945119, '01a2f615-abda-7a22-8e8c-488f6c7f0785', 0, 1, 70, 'features', 'keyed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"keyed","timestamp":"2027-01-08T16:15:45.114Z","data":{"n":1}}', NULL, NULL, 'key', NULL);
INSERT INTO hooklane.events (seq, created_at, id, broadcast, via_outbox, size, tenant, type, expires_at, purged_at, idempotency_key, correlation_id, subject, channels, endpoint_ids, trace, body, envelope, deliver_at, ordering_key, cancelled_at) VALUES (8, 1799424945121, '01a2f615-abe1-7ddf-b5d7-7bebd38cdc10', 0, 1, 70, 'features', 'keyed', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"keyed","timestamp":"2027-01-08T16:15:45.121Z","data":{"n":2}}', NULL, NULL, 'key', NULL);
INSERT INTO hooklane.events (seq, created_at, id, broadcast, via_outbox, size, tenant, type, expires_at, purged_at, idempotency_key, correlation_id, subject, channels, endpoint_ids, trace, body, envelope, deliver_at, ordering_key, cancelled_at) VALUES (9, 1799424945122, '01a2f615-abe2-7ca1-98b3-cb808fbef716', 0, 1, 74, 'features', 'scheduled', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"scheduled","timestamp":"2027-01-08T16:15:45.122Z","data":{"n":3}}', NULL, 1799428545122, NULL, NULL);
INSERT INTO hooklane.events (seq, created_at, id, broadcast, via_outbox, size, tenant, type, expires_at, purged_at, idempotency_key, correlation_id, subject, channels, endpoint_ids, trace, body, envelope, deliver_at, ordering_key, cancelled_at) VALUES (11, 1799424945123, '01a2f615-abe3-731a-b5bd-f519f23ec050', 0, 1, 72, 'features', 'batched', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"batched","timestamp":"2027-01-08T16:15:45.123Z","data":{"n":5}}', NULL, NULL, NULL, NULL);
INSERT INTO hooklane.events (seq, created_at, id, broadcast, via_outbox, size, tenant, type, expires_at, purged_at, idempotency_key, correlation_id, subject, channels, endpoint_ids, trace, body, envelope, deliver_at, ordering_key, cancelled_at) VALUES (12, 1799424945124, '01a2f615-abe4-788b-9eba-36f36ab7f274', 0, 1, 72, 'features', 'batched', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"batched","timestamp":"2027-01-08T16:15:45.124Z","data":{"n":6}}', NULL, NULL, NULL, NULL);
INSERT INTO hooklane.events (seq, created_at, id, broadcast, via_outbox, size, tenant, type, expires_at, purged_at, idempotency_key, correlation_id, subject, channels, endpoint_ids, trace, body, envelope, deliver_at, ordering_key, cancelled_at) VALUES (10, 1799424945123, '01a2f615-abe2-749c-b77e-8c789c1769bd', 0, 1, 74, 'features', 'cancelled', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"type":"cancelled","timestamp":"2027-01-08T16:15:45.122Z","data":{"n":4}}', NULL, 1799428545122, NULL, 1799424945213);
INSERT INTO hooklane.events (seq, created_at, id, broadcast, via_outbox, size, tenant, type, expires_at, purged_at, idempotency_key, correlation_id, subject, channels, endpoint_ids, trace, body, envelope, deliver_at, ordering_key, cancelled_at) VALUES (14, 1799424945224, '01a2f615-ac47-7340-a61d-92e43e1f2faa', 0, 1, 7, 'features', 'bare', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"n":7}', 0, NULL, NULL, NULL);
INSERT INTO hooklane.events (seq, created_at, id, broadcast, via_outbox, size, tenant, type, expires_at, purged_at, idempotency_key, correlation_id, subject, channels, endpoint_ids, trace, body, envelope, deliver_at, ordering_key, cancelled_at) VALUES (18, 1799424945408, '01a2f615-acfc-7050-875a-4fdcf65dacd8', 0, 1, 84, 'active', 'delivered', NULL, NULL, 'delivered', NULL, NULL, NULL, NULL, NULL, '{"type":"delivered","timestamp":"2027-01-08T16:15:45.404Z","data":{"text":"é😀"}}', NULL, NULL, NULL, NULL);
INSERT INTO hooklane.events (seq, created_at, id, broadcast, via_outbox, size, tenant, type, expires_at, purged_at, idempotency_key, correlation_id, subject, channels, endpoint_ids, trace, body, envelope, deliver_at, ordering_key, cancelled_at) VALUES (19, 1799424945494, '01a2f615-ad56-782a-af6d-ac1191e7aee9', 0, 1, 81, 'active', 'failed', NULL, NULL, 'failed', NULL, NULL, NULL, NULL, NULL, '{"type":"failed","timestamp":"2027-01-08T16:15:45.494Z","data":{"text":"é😀"}}', NULL, NULL, NULL, NULL);
INSERT INTO hooklane.events (seq, created_at, id, broadcast, via_outbox, size, tenant, type, expires_at, purged_at, idempotency_key, correlation_id, subject, channels, endpoint_ids, trace, body, envelope, deliver_at, ordering_key, cancelled_at) VALUES (20, 1799424945561, '01a2f615-ad99-7244-9535-f460e0f503a9', 0, 1, 83, 'active', 'retrying', NULL, NULL, 'retrying', NULL, NULL, NULL, NULL, NULL, '{"type":"retrying","timestamp":"2027-01-08T16:15:45.561Z","data":{"text":"é😀"}}', NULL, NULL, NULL, NULL);
INSERT INTO hooklane.events (seq, created_at, id, broadcast, via_outbox, size, tenant, type, expires_at, purged_at, idempotency_key, correlation_id, subject, channels, endpoint_ids, trace, body, envelope, deliver_at, ordering_key, cancelled_at) VALUES (21, 1799424945625, '01a2f615-add8-7087-aa9d-f9b0ad08be92', 0, 1, 79, 'paused', 'held', NULL, NULL, 'held', NULL, NULL, NULL, NULL, NULL, '{"type":"held","timestamp":"2027-01-08T16:15:45.624Z","data":{"text":"é😀"}}', NULL, NULL, NULL, NULL);
INSERT INTO hooklane.events (seq, created_at, id, broadcast, via_outbox, size, tenant, type, expires_at, purged_at, idempotency_key, correlation_id, subject, channels, endpoint_ids, trace, body, envelope, deliver_at, ordering_key, cancelled_at) VALUES (23, 1799424945653, '01a2f615-adf5-7e20-bab8-6b7b64c16e26', 0, 1, 83, 'active', 'unrouted', NULL, NULL, 'unrouted', NULL, NULL, NULL, NULL, NULL, '{"type":"unrouted","timestamp":"2027-01-08T16:15:45.653Z","data":{"text":"é😀"}}', NULL, NULL, NULL, NULL);
INSERT INTO hooklane.history_lock (only_row, acquisition_count) VALUES (1, 0);
INSERT INTO hooklane.id_cipher_key (only_row, secret) VALUES (1, '34e60d8c-e4f6-4ae2-ac0b-418444037ce4');
INSERT INTO hooklane.idempotent_requests (request_hash, expires_at, tenant, response) VALUES ('3MoD/ey5RHB6ocuVVtTC69Sfe4WSdEepf5opOm4+eOo=', 1799468145350, 'app_3ObvBRUA6HWTNy68MlQeQGA1A3u', 'dAO8OlI9ANSzxpFDC1vn8RRJyDVPCmrqZMG84ie1vJYnMvKiBe4n6cPcnzKwSPLlzJOAgEkGAN8a4uQyyQ9/rsZcnxYETGSDc/bI+tnIcpHYqtq/OGg79rzV1ukesuhx9vG42baEKA7Eg7B7/D39dZItNb9+FgdpFdKXz/v7SxT6KK2qhlIewU5BGMzVEJ5IG0gceH8CHUnzYhVOKmiA2vs1C8BqPTMIeT65OfCQGLw5BYn4JzPnhCM7vqlaFKIQWEemlet/xQ/kXmqV3uuPA/WDAygLgXO6WG3i9oYFJHOUoiEMO2cw3ZCCyw==');
INSERT INTO hooklane.lanes (endpoint_key, tenant, owner, fence, version, queue_generation, due_at, blocked_until, low_watermark_id, blocked_reason, next_request_at, restarts, failures, opened_at, probe_at, probes, failing_since, retry_after_until, failed_deliveries) VALUES (5, 'features', NULL, 0, 0, 0, NULL, 0, 0, NULL, 0, 0, 0, NULL, NULL, 0, NULL, 0, 0);
INSERT INTO hooklane.lanes (endpoint_key, tenant, owner, fence, version, queue_generation, due_at, blocked_until, low_watermark_id, blocked_reason, next_request_at, restarts, failures, opened_at, probe_at, probes, failing_since, retry_after_until, failed_deliveries) VALUES (6, 'features', NULL, 0, 0, 0, NULL, 0, 0, NULL, 0, 0, 0, NULL, NULL, 0, NULL, 0, 0);
INSERT INTO hooklane.lanes (endpoint_key, tenant, owner, fence, version, queue_generation, due_at, blocked_until, low_watermark_id, blocked_reason, next_request_at, restarts, failures, opened_at, probe_at, probes, failing_since, retry_after_until, failed_deliveries) VALUES (3, 'features', NULL, 1, 1, 0, NULL, 9007199254740991, 0, NULL, 0, 0, 0, NULL, NULL, 0, NULL, 0, 0);
INSERT INTO hooklane.lanes (endpoint_key, tenant, owner, fence, version, queue_generation, due_at, blocked_until, low_watermark_id, blocked_reason, next_request_at, restarts, failures, opened_at, probe_at, probes, failing_since, retry_after_until, failed_deliveries) VALUES (1, 'features', NULL, 3, 3, 1, NULL, 9007199254740991, 0, NULL, 0, 0, 1, NULL, NULL, 0, 1799424945171, 0, 1);
INSERT INTO hooklane.lanes (endpoint_key, tenant, owner, fence, version, queue_generation, due_at, blocked_until, low_watermark_id, blocked_reason, next_request_at, restarts, failures, opened_at, probe_at, probes, failing_since, retry_after_until, failed_deliveries) VALUES (15, 'active', NULL, 3, 3, 0, 1799424976533, 0, 10, NULL, 0, 0, 1, NULL, NULL, 0, 1799424945518, 0, 1);
INSERT INTO hooklane.lanes (endpoint_key, tenant, owner, fence, version, queue_generation, due_at, blocked_until, low_watermark_id, blocked_reason, next_request_at, restarts, failures, opened_at, probe_at, probes, failing_since, retry_after_until, failed_deliveries) VALUES (16, 'paused', NULL, 1, 2, 0, 9007199254740991, 9007199254740991, 0, NULL, 0, 0, 0, NULL, NULL, 0, NULL, 0, 0);
INSERT INTO hooklane.migrations (version, applied_at) VALUES (1, 1799424944829);
INSERT INTO hooklane.migrations (version, applied_at) VALUES (2, 1799424944829);
INSERT INTO hooklane.outbox (seq, endpoint_key, xid, stream, routed_until_key) VALUES (22, 15, '856', '', 0);
INSERT INTO hooklane.outbox (seq, endpoint_key, xid, stream, routed_until_key) VALUES (23, NULL, '857', 'active', 0);
INSERT INTO hooklane.queue (id, endpoint_key, event_seq, revision, due_at, attempts, counted_attempts, max_attempts, planned_at, expires_at, kind, enqueued_at, deliver_at, ordering_key) VALUES (5, 3, 11, 4, 0, 0, 0, NULL, NULL, NULL, 0, 1799424945155, NULL, NULL);
INSERT INTO hooklane.queue (id, endpoint_key, event_seq, revision, due_at, attempts, counted_attempts, max_attempts, planned_at, expires_at, kind, enqueued_at, deliver_at, ordering_key) VALUES (6, 3, 12, 4, 0, 0, 0, NULL, NULL, NULL, 0, 1799424945155, NULL, NULL);
INSERT INTO hooklane.queue (id, endpoint_key, event_seq, revision, due_at, attempts, counted_attempts, max_attempts, planned_at, expires_at, kind, enqueued_at, deliver_at, ordering_key) VALUES (1, 1, 7, 2, 1799424976104, 1, 1, NULL, NULL, NULL, 2, 1799424945155, NULL, 'key');
INSERT INTO hooklane.queue (id, endpoint_key, event_seq, revision, due_at, attempts, counted_attempts, max_attempts, planned_at, expires_at, kind, enqueued_at, deliver_at, ordering_key) VALUES (2, 1, 8, 2, 0, 0, 0, NULL, NULL, NULL, 3, 1799424945155, NULL, 'key');
INSERT INTO hooklane.queue (id, endpoint_key, event_seq, revision, due_at, attempts, counted_attempts, max_attempts, planned_at, expires_at, kind, enqueued_at, deliver_at, ordering_key) VALUES (3, 1, 9, 2, 1799428545122, 0, 0, NULL, NULL, NULL, 4, 1799424945155, 1799428545122, NULL);
INSERT INTO hooklane.queue (id, endpoint_key, event_seq, revision, due_at, attempts, counted_attempts, max_attempts, planned_at, expires_at, kind, enqueued_at, deliver_at, ordering_key) VALUES (7, 1, 14, 13, 0, 0, 0, NULL, NULL, NULL, 0, 1799424945251, NULL, NULL);
INSERT INTO hooklane.queue (id, endpoint_key, event_seq, revision, due_at, attempts, counted_attempts, max_attempts, planned_at, expires_at, kind, enqueued_at, deliver_at, ordering_key) VALUES (10, 15, 20, 15, 1799424976533, 1, 1, NULL, NULL, NULL, 2, 1799424945580, NULL, NULL);
INSERT INTO hooklane.queue (id, endpoint_key, event_seq, revision, due_at, attempts, counted_attempts, max_attempts, planned_at, expires_at, kind, enqueued_at, deliver_at, ordering_key) VALUES (11, 16, 21, 17, 0, 0, 0, NULL, NULL, NULL, 0, 1799424945637, NULL, NULL);
INSERT INTO hooklane.retention_checkpoints (name, scanned_until, completed_until, revisit_at, rewinds, full_scan_at) VALUES ('bodies', 0, 0, 0, 0, 0);
INSERT INTO hooklane.retention_checkpoints (name, scanned_until, completed_until, revisit_at, rewinds, full_scan_at) VALUES ('deliveryResponses', 0, 0, 0, 0, 0);
INSERT INTO hooklane.retention_checkpoints (name, scanned_until, completed_until, revisit_at, rewinds, full_scan_at) VALUES ('attemptResponses', 0, 0, 0, 0, 0);
INSERT INTO hooklane.retention_checkpoints (name, scanned_until, completed_until, revisit_at, rewinds, full_scan_at) VALUES ('history', 0, 0, 0, 0, 0);
INSERT INTO hooklane.retention_checkpoints (name, scanned_until, completed_until, revisit_at, rewinds, full_scan_at) VALUES ('revisions', 0, 0, 0, 0, 0);
INSERT INTO hooklane.revisions (seq, endpoint_key, created_at, state, subscription, settings) VALUES (1, 1, 1799424945086, 'active', '{"types":["keyed","scheduled","cancelled","bare"],"channels":[],"match":{"n":{"$lt":{"$number":"9007199254740993"}}}}', '{"url":"http://127.0.0.1:43425/","shownUrl":"http://127.0.0.1:43425/","credentials":{"secrets":[{"sealed":"key-a2ab33434186:tFAUXGlpYzB5pxlcUe3OefASqiHY1bx5I/7x/0lNFiS1FnRFMSJfX1k8ru9he3vgWmVPGgKe/aqffqJ+HjyKF894Ws+h+OWT+MTT5R62","until":null}],"login":null,"headers":{},"clientCertificate":null},"revocations":0,"restarts":0,"signing":"v1","headerPrefixes":["svix"],"filter":null,"transform":null,"retry":null,"timeout":null,"successStatuses":[302],"concurrency":null,"rateLimit":null,"ordered":"key","batch":null,"requireVerification":false,"verified":false,"externalId":"keyed","description":null,"metadata":null,"stateCause":null,"stateReason":null,"stateChangedAt":null}');
INSERT INTO hooklane.revisions (seq, endpoint_key, created_at, state, subscription, settings) VALUES (2, 1, 1799424945101, 'active', '{"types":["keyed","scheduled","cancelled","bare"],"channels":[],"match":{"n":{"$lt":{"$number":"9007199254740993"}}}}', '{"url":"http://127.0.0.1:43425/","shownUrl":"http://127.0.0.1:43425/","credentials":{"secrets":[{"sealed":"key-a2ab33434186:DsqcRIFzmpeM4wPVGdpBdX68060UGAyPn03AVxg52Mnl8rY38PDva8q4Ne+CBOfm9kn+3Vu0W4M4iXqeeRbRkJi9myeilWIQEt/ChqRy","until":null},{"sealed":"key-a2ab33434186:tFAUXGlpYzB5pxlcUe3OefASqiHY1bx5I/7x/0lNFiS1FnRFMSJfX1k8ru9he3vgWmVPGgKe/aqffqJ+HjyKF894Ws+h+OWT+MTT5R62","until":1799511345099}],"login":null,"headers":{},"clientCertificate":null},"revocations":0,"restarts":0,"signing":"v1","headerPrefixes":["svix"],"filter":null,"transform":null,"retry":null,"timeout":null,"successStatuses":[302],"concurrency":null,"rateLimit":null,"ordered":"key","batch":null,"requireVerification":false,"verified":false,"externalId":"keyed","description":null,"metadata":null,"stateCause":null,"stateReason":null,"stateChangedAt":null}');
INSERT INTO hooklane.revisions (seq, endpoint_key, created_at, state, subscription, settings) VALUES (3, 3, 1799424945105, 'active', '{"types":["batched"],"channels":[],"match":null}', '{"url":"http://127.0.0.1:43425/","shownUrl":"http://127.0.0.1:43425/","credentials":{"secrets":[{"sealed":"key-a2ab33434186:+bxV6fu5VQOve4AhvoGoE/lhUfsYKF8M5ORCUP1hTZrgSPzgwtSc24RjvujfgR5S9NH9Kia7CMw7LHsIYs3lUSR0R5cenl64cQ/FyuSv","until":null}],"login":null,"headers":{},"clientCertificate":null},"revocations":0,"restarts":0,"signing":"v1","headerPrefixes":null,"filter":null,"transform":null,"retry":null,"timeout":null,"successStatuses":[],"concurrency":null,"rateLimit":null,"ordered":false,"batch":{"maxEvents":2,"maxWait":0},"requireVerification":false,"verified":false,"externalId":"batched","description":null,"metadata":null,"stateCause":null,"stateReason":null,"stateChangedAt":null}');
INSERT INTO hooklane.revisions (seq, endpoint_key, created_at, state, subscription, settings) VALUES (4, 3, 1799424945109, 'paused', '{"types":["batched"],"channels":[],"match":null}', '{"url":"http://127.0.0.1:43425/","shownUrl":"http://127.0.0.1:43425/","credentials":{"secrets":[{"sealed":"key-a2ab33434186:+bxV6fu5VQOve4AhvoGoE/lhUfsYKF8M5ORCUP1hTZrgSPzgwtSc24RjvujfgR5S9NH9Kia7CMw7LHsIYs3lUSR0R5cenl64cQ/FyuSv","until":null}],"login":null,"headers":{},"clientCertificate":null},"revocations":0,"restarts":0,"signing":"v1","headerPrefixes":null,"filter":null,"transform":null,"retry":null,"timeout":null,"successStatuses":[],"concurrency":null,"rateLimit":null,"ordered":false,"batch":{"maxEvents":2,"maxWait":0},"requireVerification":false,"verified":false,"externalId":"batched","description":null,"metadata":null,"stateCause":"manual","stateReason":null,"stateChangedAt":1799424945107,"lastDisabledAt":null}');
INSERT INTO hooklane.revisions (seq, endpoint_key, created_at, state, subscription, settings) VALUES (5, 5, 1799424945111, 'paused', '{"types":[],"channels":[],"match":null}', '{"url":"http://127.0.0.1:43425/","shownUrl":"http://127.0.0.1:43425/","credentials":{"secrets":[{"sealed":"key-a2ab33434186:tCcgFdbpk9D+kwDfTycVRZANvssa5LJVXz7LVMvwQ/F7WcaAssbCLQmBvN97IETDb4BjIF1Evf2P9QopbOjlgh9p/Iyg1MuqLhAZi08P","until":null}],"login":null,"headers":{},"clientCertificate":null,"clientSecret":"key-a2ab33434186:jMYqDXnyg51MCV9rRoLE3gjfyQNBA7wUhdvMIzXe7Vf1s78n2EBedpQ="},"revocations":0,"restarts":0,"signing":"v1","headerPrefixes":null,"filter":null,"transform":null,"retry":null,"timeout":null,"successStatuses":[],"concurrency":null,"rateLimit":null,"ordered":false,"batch":null,"requireVerification":false,"verified":false,"externalId":"oauth2","description":null,"metadata":null,"stateCause":"manual","stateReason":null,"stateChangedAt":1799424945110,"oauth2":{"tokenUrl":"http://127.0.0.1:43425/","clientId":"client","scopes":["write"],"audience":null,"authMethod":"client_secret_basic"},"lastDisabledAt":null}');
INSERT INTO hooklane.revisions (seq, endpoint_key, created_at, state, subscription, settings) VALUES (6, 6, 1799424945113, 'paused', '{"types":[],"channels":[],"match":null}', '{"url":"amqp://127.0.0.1:43425?routingKey=orders","shownUrl":"amqp://127.0.0.1:43425?routingKey=orders","credentials":{"secrets":[{"sealed":"key-a2ab33434186:OlbzWYgIwg+uaxmUo2C8kzLo3N/TKbnFDsDITkHjs8ajdilzPKkdKS15nrsPdLp4UsG+a8lcr0Pjt4vq2lxiXmFbZtRTDyMnS4UrzD/h","until":null}],"login":null,"headers":{},"clientCertificate":null,"destination":{"password":"key-a2ab33434186:+888WZ5xqkE/9GFbmvJzP6rmrXHSl5WgUn+xhLX4tIfm+xNP"}},"revocations":0,"restarts":0,"signing":"v1","headerPrefixes":null,"filter":null,"transform":null,"retry":null,"timeout":null,"successStatuses":[],"concurrency":null,"rateLimit":null,"ordered":false,"batch":null,"requireVerification":false,"verified":false,"externalId":"queue","description":null,"metadata":null,"stateCause":"manual","stateReason":null,"stateChangedAt":1799424945112,"destination":{"type":"rabbitmq","server":"http://127.0.0.1:43425","values":{"url":"amqp://127.0.0.1:43425","username":"user","routingKey":"orders"}},"lastDisabledAt":null}');
INSERT INTO hooklane.revisions (seq, endpoint_key, created_at, state, subscription, settings) VALUES (13, 1, 1799424945222, 'paused', '{"types":["keyed","scheduled","cancelled","bare"],"channels":[],"match":{"n":{"$lt":{"$number":"9007199254740993"}}}}', '{"url":"http://127.0.0.1:43425/","shownUrl":"http://127.0.0.1:43425/","credentials":{"secrets":[{"sealed":"key-a2ab33434186:DsqcRIFzmpeM4wPVGdpBdX68060UGAyPn03AVxg52Mnl8rY38PDva8q4Ne+CBOfm9kn+3Vu0W4M4iXqeeRbRkJi9myeilWIQEt/ChqRy","until":null},{"sealed":"key-a2ab33434186:tFAUXGlpYzB5pxlcUe3OefASqiHY1bx5I/7x/0lNFiS1FnRFMSJfX1k8ru9he3vgWmVPGgKe/aqffqJ+HjyKF894Ws+h+OWT+MTT5R62","until":1799511345099}],"login":null,"headers":{},"clientCertificate":null},"revocations":0,"restarts":0,"signing":"v1","headerPrefixes":["svix"],"filter":null,"transform":null,"retry":null,"timeout":null,"successStatuses":[302],"concurrency":null,"rateLimit":null,"ordered":"key","batch":null,"requireVerification":false,"verified":false,"externalId":"keyed","description":null,"metadata":null,"stateCause":"manual","stateReason":null,"stateChangedAt":1799424945219,"lastDisabledAt":null}');
INSERT INTO hooklane.revisions (seq, endpoint_key, created_at, state, subscription, settings) VALUES (15, 15, 1799424945383, 'active', '{"types":["*"],"channels":[],"match":null}', '{"url":"http://127.0.0.1:43191/","shownUrl":"http://127.0.0.1:43191/","credentials":{"secrets":[{"sealed":"key-a2ab33434186:sAKc0cTynMoJXLiVJOABeCNUvOdCTPcleRhxYBKbOsn5tR4At3qILeCzweCgzpUzGffocURqGGPNu4KfCIWEUTcdG5s9jzGZ8FlWyyIr","until":null}],"login":null,"headers":{"x-token":"key-a2ab33434186:JmVaAuXDt73uimxCd4POJUvOUqXkZmGn0eQAqudVYQ=="},"clientCertificate":null},"revocations":0,"restarts":0,"signing":"v1","headerPrefixes":null,"filter":null,"transform":"wrap","retry":null,"timeout":null,"successStatuses":[],"concurrency":null,"rateLimit":null,"ordered":false,"batch":null,"requireVerification":false,"verified":false,"externalId":null,"description":null,"metadata":null,"stateCause":null,"stateReason":null,"stateChangedAt":null}');
INSERT INTO hooklane.revisions (seq, endpoint_key, created_at, state, subscription, settings) VALUES (16, 16, 1799424945391, 'active', '{"types":["*"],"channels":[],"match":null}', '{"url":"http://127.0.0.1:43191/","shownUrl":"http://127.0.0.1:43191/","credentials":{"secrets":[{"sealed":"key-a2ab33434186:Tdri0dDpv74ng68cVUkluDY/XmYD9uLEZoZBGzBxajHArPuJjD1/J8QYO5zb4FB2DSwjOKJ0g+SiYykDBjBp8i98AH7BG79Ht2/yPlSh","until":null}],"login":null,"headers":{"x-token":"key-a2ab33434186:MNfuLRADcav4miVZzvTzhfEAGgpSdFnbVvgZco1JHg=="},"clientCertificate":null},"revocations":0,"restarts":0,"signing":"v1","headerPrefixes":null,"filter":null,"transform":null,"retry":null,"timeout":null,"successStatuses":[],"concurrency":null,"rateLimit":null,"ordered":false,"batch":null,"requireVerification":false,"verified":false,"externalId":null,"description":null,"metadata":null,"stateCause":null,"stateReason":null,"stateChangedAt":null}');
INSERT INTO hooklane.revisions (seq, endpoint_key, created_at, state, subscription, settings) VALUES (17, 16, 1799424945403, 'paused', '{"types":["*"],"channels":[],"match":null}', '{"url":"http://127.0.0.1:43191/","shownUrl":"http://127.0.0.1:43191/","credentials":{"secrets":[{"sealed":"key-a2ab33434186:Tdri0dDpv74ng68cVUkluDY/XmYD9uLEZoZBGzBxajHArPuJjD1/J8QYO5zb4FB2DSwjOKJ0g+SiYykDBjBp8i98AH7BG79Ht2/yPlSh","until":null}],"login":null,"headers":{"x-token":"key-a2ab33434186:MNfuLRADcav4miVZzvTzhfEAGgpSdFnbVvgZco1JHg=="},"clientCertificate":null},"revocations":0,"restarts":0,"signing":"v1","headerPrefixes":null,"filter":null,"transform":null,"retry":null,"timeout":null,"successStatuses":[],"concurrency":null,"rateLimit":null,"ordered":false,"batch":null,"requireVerification":false,"verified":false,"externalId":null,"description":null,"metadata":null,"stateCause":"manual","stateReason":null,"stateChangedAt":1799424945400,"lastDisabledAt":null}');
INSERT INTO hooklane.revisions (seq, endpoint_key, created_at, state, subscription, settings) VALUES (22, 15, 1799424945650, 'active', '{"types":["*"],"channels":[],"match":null}', '{"url":"http://127.0.0.1:43191/","shownUrl":"http://127.0.0.1:43191/","credentials":{"secrets":[{"sealed":"key-a2ab33434186:sAKc0cTynMoJXLiVJOABeCNUvOdCTPcleRhxYBKbOsn5tR4At3qILeCzweCgzpUzGffocURqGGPNu4KfCIWEUTcdG5s9jzGZ8FlWyyIr","until":null}],"login":null,"headers":{"x-token":"key-a2ab33434186:JmVaAuXDt73uimxCd4POJUvOUqXkZmGn0eQAqudVYQ=="},"clientCertificate":null},"revocations":0,"restarts":0,"signing":"v1","headerPrefixes":null,"filter":null,"transform":"wrap","retry":null,"timeout":null,"successStatuses":[],"concurrency":null,"rateLimit":null,"ordered":false,"batch":null,"requireVerification":false,"verified":false,"externalId":null,"description":null,"metadata":{"failedDeliveryId":"338db796-5eb3-4018-bbd9-499fb7bf010e"},"stateCause":null,"stateReason":null,"stateChangedAt":null,"version":2}');
INSERT INTO hooklane.revocation_tag (only_row, tag) VALUES (1, 'eec3fb4d-c521-40d5-bec0-2e402c719dc7');
INSERT INTO hooklane.shard_layout (only_row, shard_count) VALUES (1, 1);
INSERT INTO hooklane.tenants (id, name, external_id, metadata, search_text, created_at, updated_at) VALUES ('app_3ObvBRUA6HWTNy68MlQeQGA1A3u', 'Svix', NULL, NULL, 'app_3obvbrua6hwtny68mlqeqga1a3u
svix
', 1799424945348, 1799424945348);
INSERT INTO hooklane.tenants (id, name, external_id, metadata, search_text, created_at, updated_at) VALUES ('features', 'é😀', 'customer', '{"apiKey":"hlk_EyOwizOAOI3lmnJyj7umW3LtjUSo_kzkG6NchX7sewk","revokedApiKey":"hlk_Mb2W7s4f6qvd5zf3WpXN2I_BWO4bDXLUgpTU2lPt8BU","token":"hlt_eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJqdGkiOiIwMWEyZjYxNS1hYzg2LTcyNjItYmE3Yy1iZGY3NmM5MzA4OGIiLCJhY3RvciI6InVzZXIiLCJ0ZW5hbnRJZCI6ImZlYXR1cmVzIiwicmVhZE9ubHkiOmZhbHNlLCJleHAiOjE3OTk0Mjg1NDZ9.WPKH28N_UDXK3Aew0_M5AnFU3T7Zt8CI1jGg08-ExN8","svixApplicationId":"app_3ObvBRUA6HWTNy68MlQeQGA1A3u"}', 'features
é😀
customer', 1799424945352, 1799424945352);
INSERT INTO hooklane.tokens (id, tenant, actor, expires_at) VALUES ('01a2f615-ac86-7262-ba7c-bdf76c93088b', 'features', 'user', 1799428546000);
INSERT INTO hooklane.transformed_bodies (delivery_id, body) VALUES (8, '{"wrapped":{"text":"é😀"}}');
INSERT INTO hooklane.transformed_bodies (delivery_id, body) VALUES (9, '{"wrapped":{"text":"é😀"}}');
INSERT INTO hooklane.transformed_bodies (delivery_id, body) VALUES (10, '{"wrapped":{"text":"é😀"}}');
SELECT pg_catalog.setval('hooklane.delivery_ids', 11, true);
SELECT pg_catalog.setval('hooklane.event_seqs', 23, true);
ALTER TABLE ONLY hooklane.api_keys
    ADD CONSTRAINT api_keys_key_hash_key UNIQUE (key_hash);
ALTER TABLE ONLY hooklane.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY hooklane.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (delivery_id, number);
ALTER TABLE ONLY hooklane.audit_entries
    ADD CONSTRAINT audit_entries_pkey PRIMARY KEY (created_at, ordinal);
ALTER TABLE ONLY hooklane.clock_watermark
    ADD CONSTRAINT clock_watermark_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY hooklane.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY hooklane.delivery_stats
    ADD CONSTRAINT delivery_stats_pkey PRIMARY KEY (scope, scope_id, period_start);
ALTER TABLE ONLY hooklane.encryption_key_tag
    ADD CONSTRAINT encryption_key_tag_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY hooklane.endpoints
    ADD CONSTRAINT endpoints_id_key UNIQUE (id);
ALTER TABLE ONLY hooklane.endpoints
    ADD CONSTRAINT endpoints_pkey PRIMARY KEY (key);
ALTER TABLE ONLY hooklane.event_types
    ADD CONSTRAINT event_types_pkey PRIMARY KEY (name);
ALTER TABLE ONLY hooklane.event_types_version
    ADD CONSTRAINT event_types_version_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY hooklane.events
    ADD CONSTRAINT events_id_key UNIQUE (id);
ALTER TABLE ONLY hooklane.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY hooklane.idempotent_requests
    ADD CONSTRAINT idempotent_requests_pkey PRIMARY KEY (request_hash);
ALTER TABLE ONLY hooklane.imported_endpoints
    ADD CONSTRAINT imported_endpoints_pkey PRIMARY KEY (endpoint_key);
ALTER TABLE ONLY hooklane.lanes
    ADD CONSTRAINT lanes_pkey PRIMARY KEY (endpoint_key);
ALTER TABLE ONLY hooklane.leaders
    ADD CONSTRAINT leaders_pkey PRIMARY KEY (role);
ALTER TABLE ONLY hooklane.id_cipher_key
    ADD CONSTRAINT mask_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY hooklane.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY hooklane.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (seq, stream);
ALTER TABLE ONLY hooklane.queue
    ADD CONSTRAINT queue_pkey PRIMARY KEY (id);
ALTER TABLE ONLY hooklane.revisions
    ADD CONSTRAINT revisions_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY hooklane.revocation_tag
    ADD CONSTRAINT revocation_tag_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY hooklane.shard_layout
    ADD CONSTRAINT shard_layout_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY hooklane.retention_checkpoints
    ADD CONSTRAINT sweeps_pkey PRIMARY KEY (name);
ALTER TABLE ONLY hooklane.tenant_deletions
    ADD CONSTRAINT tenant_deletions_pkey PRIMARY KEY (tenant);
ALTER TABLE ONLY hooklane.tenant_shards
    ADD CONSTRAINT tenant_shards_pkey PRIMARY KEY (tenant);
ALTER TABLE ONLY hooklane.tenants
    ADD CONSTRAINT tenants_external_id_key UNIQUE (external_id);
ALTER TABLE ONLY hooklane.tenants
    ADD CONSTRAINT tenants_pkey PRIMARY KEY (id);
ALTER TABLE ONLY hooklane.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY hooklane.transformed_bodies
    ADD CONSTRAINT transformed_bodies_pkey PRIMARY KEY (delivery_id);
ALTER TABLE ONLY hooklane.history_lock
    ADD CONSTRAINT turns_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY hooklane.worker_leases
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX hooklane_api_keys_by_tenant ON hooklane.api_keys USING btree (tenant, created_at, ordinal);
CREATE INDEX hooklane_attempts_by_response_status ON hooklane.attempts USING btree (COALESCE(response_status, 1000)) WHERE (COALESCE(response_status, 1000) >= 300);
CREATE INDEX hooklane_audit_entries_by_action ON hooklane.audit_entries USING btree (action, created_at, ordinal);
CREATE INDEX hooklane_audit_entries_by_actor ON hooklane.audit_entries USING btree (actor, created_at, ordinal);
CREATE INDEX hooklane_audit_entries_by_target ON hooklane.audit_entries USING btree (target_id, created_at, ordinal);
CREATE INDEX hooklane_audit_entries_by_tenant ON hooklane.audit_entries USING btree (tenant, created_at, ordinal);
CREATE INDEX hooklane_deliveries_by_ending ON hooklane.deliveries USING btree (terminal_status, created_at, id) WHERE (terminal_status IS NOT NULL);
CREATE INDEX hooklane_deliveries_by_endpoint ON hooklane.deliveries USING btree (endpoint_key, created_at, id);
CREATE INDEX hooklane_deliveries_by_endpoint_ending ON hooklane.deliveries USING btree (endpoint_key, terminal_status, created_at, id) WHERE (terminal_status IS NOT NULL);
CREATE UNIQUE INDEX hooklane_deliveries_by_event ON hooklane.deliveries USING btree (event_seq, endpoint_key, replay);
CREATE UNIQUE INDEX hooklane_deliveries_by_import ON hooklane.deliveries USING btree (imported_id) WHERE (imported_id IS NOT NULL);
CREATE INDEX hooklane_deliveries_by_imported_time ON hooklane.deliveries USING btree (created_at) WHERE (imported_id IS NOT NULL);
CREATE INDEX hooklane_deliveries_by_tenant ON hooklane.deliveries USING btree (tenant, created_at, id);
CREATE INDEX hooklane_deliveries_by_tenant_ending ON hooklane.deliveries USING btree (tenant, terminal_status, created_at, id) WHERE (terminal_status IS NOT NULL);
CREATE INDEX hooklane_deliveries_by_time ON hooklane.deliveries USING btree (created_at, id) WHERE (revision >= 0);
CREATE INDEX hooklane_delivery_stats_by_pruned ON hooklane.delivery_stats USING btree (period_start) WHERE (is_pruned = 1);
CREATE INDEX hooklane_endpoints_by_state ON hooklane.endpoints USING btree (state, key) WHERE (state <> 'active'::text);
CREATE INDEX hooklane_endpoints_by_tenant ON hooklane.endpoints USING btree (tenant, key);
CREATE UNIQUE INDEX hooklane_endpoints_by_unique_key ON hooklane.endpoints USING btree (unique_key, tenant) WHERE ((unique_key IS NOT NULL) AND (state <> 'deleted'::text));
CREATE INDEX hooklane_events_by_broadcast ON hooklane.events USING btree (created_at, seq) WHERE (broadcast = 1);
CREATE INDEX hooklane_events_by_correlation ON hooklane.events USING btree (correlation_id) WHERE (correlation_id IS NOT NULL);
CREATE UNIQUE INDEX hooklane_events_by_key ON hooklane.events USING btree (idempotency_key, tenant, type, broadcast) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX hooklane_events_by_subject ON hooklane.events USING btree (subject, created_at, seq) WHERE (subject IS NOT NULL);
CREATE INDEX hooklane_events_by_tenant ON hooklane.events USING btree (tenant, created_at, seq);
CREATE INDEX hooklane_events_by_tenant_type ON hooklane.events USING btree (tenant, type, created_at, seq);
CREATE INDEX hooklane_events_by_time ON hooklane.events USING btree (created_at, seq) WHERE (size >= 0);
CREATE INDEX hooklane_events_by_type ON hooklane.events USING btree (type, created_at, seq);
CREATE INDEX hooklane_idempotent_requests_by_expiry ON hooklane.idempotent_requests USING btree (expires_at);
CREATE INDEX hooklane_idempotent_requests_by_tenant ON hooklane.idempotent_requests USING btree (tenant);
CREATE INDEX hooklane_lanes_by_due ON hooklane.lanes USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX hooklane_lanes_by_failing_since ON hooklane.lanes USING btree (endpoint_key) WHERE (failing_since IS NOT NULL);
CREATE INDEX hooklane_lanes_by_owner ON hooklane.lanes USING btree (owner) WHERE (owner IS NOT NULL);
CREATE INDEX hooklane_lanes_by_tenant_due ON hooklane.lanes USING btree (tenant, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX hooklane_lanes_failing ON hooklane.lanes USING btree (endpoint_key) WHERE (failures > 0);
CREATE INDEX hooklane_outbox_by_stream ON hooklane.outbox USING btree (stream, seq);
CREATE INDEX hooklane_outbox_by_transaction ON hooklane.outbox USING btree (xid);
CREATE INDEX hooklane_queue_by_expiry ON hooklane.queue USING btree (expires_at) WHERE (expires_at IS NOT NULL);
CREATE INDEX hooklane_queue_by_lane ON hooklane.queue USING btree (endpoint_key, kind, due_at, id) WHERE (endpoint_key IS NOT NULL);
CREATE INDEX hooklane_queue_by_ordering_key ON hooklane.queue USING btree (endpoint_key, ordering_key, id) WHERE (ordering_key IS NOT NULL);
CREATE INDEX hooklane_revisions_by_endpoint ON hooklane.revisions USING btree (endpoint_key, seq);
CREATE INDEX hooklane_tokens_by_expiry ON hooklane.tokens USING btree (expires_at);
CREATE INDEX hooklane_tokens_by_tenant ON hooklane.tokens USING btree (tenant, actor);
