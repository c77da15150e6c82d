import pg from "pg";

interface PlanNode {
  "Relation Name"?: string;
  "Actual Rows": number;
  "Actual Loops": number;
  "Rows Removed by Filter"?: number;
  "Shared Hit Blocks": number;
  Plans?: PlanNode[];
}

const EXPLAIN_ALL = `load 'auto_explain'; set auto_explain.log_min_duration = 0; set auto_explain.log_level = notice;
  set auto_explain.log_nested_statements = on; set auto_explain.log_analyze = on; set auto_explain.log_buffers = on;
  set auto_explain.log_timing = off; set auto_explain.log_format = json`;

/** A scan is costly if it reads more than `rows` rows, or more than `pages` pages and over three pages for each row. */
interface Limits {
  rows: number;
  pages: number;
}

function findCostlyScans(node: PlanNode, limits: Limits): string[] {
  const { "Relation Name": table, "Actual Loops": loops, "Shared Hit Blocks": pages, Plans: children = [] } = node;
  const rows = (node["Actual Rows"] + (node["Rows Removed by Filter"] ?? 0)) * loops;
  const readsExcessPages = children.length === 0 && pages > limits.pages * loops && pages > 3 * rows;
  const isCostly = table && !table.startsWith("pg_") && (rows > limits.rows || readsExcessPages);
  const childScans = children.flatMap((part) => findCostlyScans(part, limits));
  return isCostly ? [`${rows} rows and ${pages} pages of ${table}`, ...childScans] : childScans;
}

/** Creates a pool that records the executed plan of each statement, including those inside functions. */
export function createExplainingPool(url: string, limits: Limits) {
  const pool = new pg.Pool({ connectionString: url, max: 1, onConnect: (client) => client.query(EXPLAIN_ALL) });
  let plans: { Plan: PlanNode; "Query Text": string }[] = [];
  pool.on("error", () => {});
  pool.on("connect", (client) =>
    client.on("notice", ({ message = "" }) => {
      if (message.startsWith("duration:")) plans.push(JSON.parse(message.slice(message.indexOf("{"))));
    }),
  );

  async function collectCostlyScans(operation: () => Promise<unknown>) {
    plans = [];
    await operation();
    if (plans.length === 0) throw new Error("auto_explain reported no plan.");
    return plans.flatMap(({ Plan, "Query Text": text }) =>
      findCostlyScans(Plan, limits).map((scan) => `${scan} in ${text.replace(/\s+/g, " ").slice(0, 200)}`),
    );
  }
  return { pool, collectCostlyScans };
}
