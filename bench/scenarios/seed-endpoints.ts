import type pg from "pg";
import { vacuumAndCheckpoint } from "./seed-history.ts";

/**
 * Inserts copies of an endpoint until there are `totalCount`, each with its own query string. Creating them through
 * the API would take most of the trial. `tenant` is SQL, in which `n` numbers the copies.
 */
export async function seedEndpointCopies(db: pg.Pool, id: string, totalCount: number, tenant: string): Promise<void> {
  await db.query(`
    create temporary table copies on commit drop as
    select n, nextval('hooklane.event_seqs') as key, ${tenant} as tenant, r.created_at, r.state, r.subscription,
      replace(r.settings, url || '"', url || '?copy=' || n || '"') as settings
    from hooklane.endpoints e join hooklane.revisions r on r.seq = e.revision,
      lateral (select r.settings::json ->> 'url' as url offset 0) u, generate_series(2, ${totalCount}) n
    where e.id = '${id}';
    insert into hooklane.revisions (seq, endpoint_key, created_at, state, subscription, settings)
    select key, key, created_at, state, subscription, settings from copies;
    insert into hooklane.endpoints (key, id, tenant, state, revision, created_at)
    select key, gen_random_uuid(), tenant, state, key, created_at from copies;
    insert into hooklane.lanes (endpoint_key, tenant) select key, tenant from copies;`);
  await vacuumAndCheckpoint(db);
}
