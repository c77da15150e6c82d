/** With `TEST_DATABASE=mysql` the suites run on MySQL. Otherwise they run on PostgreSQL and SQLite. */
export const IS_MYSQL_RUN = process.env.TEST_DATABASE === "mysql";

/** With `TEST_SHARDS=3` the suites run on PostgreSQL alone, in a store with that many shards. */
export const SHARD_COUNT = process.env.TEST_SHARDS ? Number(process.env.TEST_SHARDS) : undefined;

/** A superuser's URL of a Citus coordinator with at least two nodes. The PostgreSQL suites then run on that cluster. */
export const CITUS_URL = process.env.CITUS_URL || undefined;
