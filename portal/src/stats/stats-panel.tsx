import type { VNode } from "preact";
import { getJson } from "../api/request.ts";
import type { DeliveryStatus, Stats } from "../api/types.ts";
import { LatencyChart, RequestsChart } from "../charts/stats-charts.tsx";
import { formatCount, formatLatency, formatNumber, formatPercent } from "../lib/format.ts";
import { route, updateQuery } from "../lib/route.ts";
import { useScope } from "../lib/scope.ts";
import { getRangeBounds, PERIODS } from "../lib/time-range.ts";
import { useResource } from "../lib/use-resource.ts";
import { SegmentedControl } from "../ui/button.tsx";
import { Loaded } from "../ui/states.tsx";
import { type Figure, Figures } from "../ui/surfaces.tsx";

const REFRESH_INTERVAL_MS = 5_000;

const [, ...STATS_PERIODS] = PERIODS;

function getPeriod(): (typeof STATS_PERIODS)[number] {
  return STATS_PERIODS.find(({ name }) => name === route.value.query.get("period")) ?? STATS_PERIODS[0];
}

function getTimeZone(): string {
  const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
  // Browsers report this name, and use UTC, if they cannot identify the system's zone.
  return timeZone === "Etc/Unknown" ? "UTC" : timeZone;
}

export function PeriodPicker(): VNode {
  const options = STATS_PERIODS.map(({ name, label }) => [name, label] as const);
  return (
    <SegmentedControl
      label="Period"
      options={options}
      value={getPeriod().name}
      onChange={(period) => updateQuery({ period })}
    />
  );
}

function getFigures(stats: Stats, getListHref: (status: DeliveryStatus) => string): Figure[] {
  const { attempts, delivered, failed, successRate, averageLatencyMs, maxLatencyMs } = stats;
  return [
    {
      label: "Delivered",
      value: formatNumber(delivered),
      note: `In the last ${getPeriod().label}`,
      href: getListHref("delivered"),
    },
    { label: "Success rate", value: formatPercent(successRate), note: `Of ${formatCount(attempts, "request")}` },
    {
      label: "Response time",
      value: formatLatency(averageLatencyMs),
      note: maxLatencyMs === null ? "No requests yet" : `Slowest ${formatLatency(maxLatencyMs)}`,
    },
    {
      label: "Failed",
      value: formatNumber(failed),
      note: "No longer retried",
      href: getListHref("failed"),
      tone: failed ? "error" : undefined,
    },
  ];
}

/** Totals and charts for one endpoint, or for the whole scope. They use the same bounds as the lists that they link to. */
export function StatsPanel({ endpointId }: { endpointId?: string }): VNode {
  const { getHref } = useScope();
  const range = getPeriod().name;
  const interval = range === "24h" ? "hour" : "day";
  const path = endpointId ? ["endpoints", endpointId, "stats"] : ["stats"];
  const loadStats = (): Promise<Stats> =>
    getJson(path, { ...getRangeBounds({ range }), interval, timeZone: getTimeZone() });
  return (
    <Loaded resource={useResource([endpointId, range], loadStats, REFRESH_INTERVAL_MS)} framed>
      {(stats) => (
        <>
          <Figures figures={getFigures(stats, (status) => getHref(["deliveries"], { status, range, endpointId }))} />
          <div class="two-columns">
            <RequestsChart buckets={stats.buckets} interval={interval} />
            <LatencyChart buckets={stats.buckets} interval={interval} />
          </div>
        </>
      )}
    </Loaded>
  );
}
