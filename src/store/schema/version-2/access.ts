import { type Sql, sql } from "../../sql/sql.ts";
import { BIGINT, BINARY_TEXT, UUID } from "../column-types.ts";

export const ACCESS: Sql = sql`
create table hooklane.api_keys (
  id ${UUID} primary key,
  key_hash ${BINARY_TEXT} not null unique, -- SHA-256
  key_prefix text not null,
  name text not null,
  scopes text not null, -- a JSON array
  tenant ${BINARY_TEXT} not null, -- '' for all tenants
  created_at ${BIGINT} not null,
  ordinal ${BIGINT} not null, -- orders the rows of one millisecond
  expires_at ${BIGINT},
  last_used_at ${BIGINT},
  revoked_at ${BIGINT}
);
create index hooklane_api_keys_by_tenant on hooklane.api_keys (tenant, created_at, ordinal);

-- The tokens that have not been revoked. A row grants nothing without the token's signature.
create table hooklane.tokens (
  id ${UUID} primary key,
  tenant ${BINARY_TEXT} not null, -- '' for the operator
  actor ${BINARY_TEXT} not null,
  expires_at ${BIGINT} not null
);
create index hooklane_tokens_by_tenant on hooklane.tokens (tenant, actor);
create index hooklane_tokens_by_expiry on hooklane.tokens (expires_at);

-- Every revocation stores a new random tag, which makes each process discard the credentials that it has cached.
create table hooklane.revocation_tag (
  only_row integer primary key check (only_row = 1),
  tag text not null
);
insert into hooklane.revocation_tag values (1, '');

create table hooklane.audit_entries (
  created_at ${BIGINT} not null,
  ordinal ${BIGINT} not null, -- orders the rows of one millisecond
  tenant ${BINARY_TEXT} not null,
  action ${BINARY_TEXT} not null,
  target_id ${BINARY_TEXT},
  actor ${BINARY_TEXT} not null,
  via text not null,
  actor_role text not null,
  credential_id text,
  details text not null, -- a JSON object
  item_count ${BIGINT},
  primary key (created_at, ordinal)
);
create index hooklane_audit_entries_by_tenant on hooklane.audit_entries (tenant, created_at, ordinal);
create index hooklane_audit_entries_by_actor on hooklane.audit_entries (actor, created_at, ordinal);
create index hooklane_audit_entries_by_action on hooklane.audit_entries (action, created_at, ordinal);
create index hooklane_audit_entries_by_target on hooklane.audit_entries (target_id, created_at, ordinal);`;
