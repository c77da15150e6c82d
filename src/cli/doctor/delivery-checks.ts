import type { Page } from "../../api/common.ts";
import type { Endpoint, EndpointQuery } from "../../api/endpoints.ts";
import type { Backlog, Health, Hooklane } from "../../api/hooklane.ts";
import { formatAge, formatCount } from "../terminal/text.ts";
import { createFailure, createOkFinding, createWarning, type Finding, withOkDefault } from "./finding.ts";

const BACKLOG_AGE_WARNING_MS = 60_000;
const MAX_ENDPOINTS_COUNTED = 1_000;

const formatDeliveryCount = (count: number): string => formatCount(count, "delivery", "deliveries");

function formatBacklog({ unrouted, due }: Backlog): string {
  return `${formatCount(unrouted, "event")} and ${formatDeliveryCount(due)}`;
}

export function checkWorkers({ workers, backlog }: Health): Finding[] {
  if (workers.length > 0) {
    return [
      createOkFinding(`${formatCount(workers.length, "worker")} alive: ${workers.map(({ name }) => name).join(", ")}.`),
    ];
  }
  const hint = 'Run "hooklane serve" or "hooklane worker", or call start() or drain() in the app.';
  const hasDueWork = backlog !== null && backlog.unrouted + backlog.due > 0;
  return [
    hasDueWork
      ? createFailure(`No worker is alive, and ${formatBacklog(backlog)} wait.`, hint)
      : createWarning("No worker is alive.", hint),
  ];
}

export function checkBacklog({ backlog, workers, problems }: Health): Finding[] {
  if (!backlog) return [createFailure(problems.join(" "), "Check that this role may read Hooklane's tables.")];
  // Without a worker, `checkWorkers` reports the problem.
  const findings = (workers.length > 0 || backlog.blocked > 0 ? problems : []).map((problem) =>
    createFailure(problem, "Read the workers' logs, and check that they have the same keys and options as the app."),
  );
  const oldestMs = Math.max(backlog.oldestUnroutedAgeMs ?? 0, backlog.oldestDueAgeMs ?? 0);
  if (oldestMs >= BACKLOG_AGE_WARNING_MS) {
    findings.push(
      createWarning(
        `${formatBacklog(backlog)} wait, the oldest for ${formatAge(oldestMs)}.`,
        workers.length > 0
          ? "Read the workers' logs. If they are merely busy, add one, or raise the slow endpoint's concurrency."
          : "Start a worker.",
      ),
    );
  }
  if (backlog.held > 0) {
    findings.push(
      createWarning(
        `${formatDeliveryCount(backlog.held)} held.`,
        '"hooklane deliveries --status pending" finds them, and "hooklane explain <event>" shows why one is held.',
      ),
    );
  }
  const scheduled = backlog.scheduled > 0 ? ` ${backlog.scheduled} scheduled for later.` : "";
  return withOkDefault(
    findings,
    `${formatCount(backlog.unrouted, "event")} to route, and ${formatDeliveryCount(backlog.pending)} pending.${scheduled}`,
  );
}

export async function checkEndpoints(hooks: Hooklane): Promise<Finding[]> {
  const listEndpoints = (query: EndpointQuery): Promise<Page<Endpoint>> =>
    hooks.endpoints.list({ ...query, limit: MAX_ENDPOINTS_COUNTED });
  const createFindings = ({ items, nextCursor }: Page<Endpoint>, state: string, hint: string): Finding[] => {
    const count = `${nextCursor ? "At least " : ""}${formatCount(items.length, "endpoint")}`;
    return items[0] ? [createWarning(`${count} ${state}, such as ${items[0].id}.`, hint)] : [];
  };
  const autoDisabled: Page<Endpoint> = { items: [], nextCursor: null };
  do {
    const { items, nextCursor } = await listEndpoints({
      state: "disabled",
      cursor: autoDisabled.nextCursor ?? undefined,
    });
    autoDisabled.items.push(...items.filter(({ stateCause }) => stateCause !== "manual"));
    autoDisabled.nextCursor = nextCursor;
  } while (autoDisabled.nextCursor && autoDisabled.items.length === 0);
  const findings = [
    ...createFindings(
      await listEndpoints({ state: "active", failing: true }),
      "failing",
      '"hooklane deliveries --endpoint <id>" shows the responses.',
    ),
    ...createFindings(
      autoDisabled,
      "disabled after a 410 response or days of failures",
      'Once the receiver works, run "hooklane endpoints enable <id>" and "hooklane recover <id>".',
    ),
  ];
  return withOkDefault(findings, "No endpoint is failing.");
}
