import type { VNode } from "preact";
import type { Bucket } from "../api/types.ts";
import { formatCompactNumber, formatLatency, formatNumber, formatPercent } from "../lib/format.ts";
import { Card } from "../ui/surfaces.tsx";
import { ChartFrame, type DataPoint, type DataValue } from "./chart-frame.tsx";
import { computeAxisMax, toPercent } from "./scale.ts";

interface ChartProps {
  buckets: readonly Bucket[];
  interval: "hour" | "day";
}

const hourFormat = new Intl.DateTimeFormat(undefined, { hour: "numeric", minute: "2-digit" });
const weekdayHourFormat = new Intl.DateTimeFormat(undefined, { weekday: "short", hour: "numeric", minute: "2-digit" });
const dayFormat = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

function toDataPoints({ buckets, interval }: ChartProps, read: (bucket: Bucket) => DataValue[]): DataPoint[] {
  return buckets.map((bucket) => {
    const start = new Date(bucket.start);
    const tick = (interval === "hour" ? hourFormat : dayFormat).format(start);
    return {
      tick,
      title: interval === "hour" ? weekdayHourFormat.format(start) : tick,
      values: read(bucket),
    };
  });
}

function countOutcomes({ attempts, successRate }: Bucket): { accepted: number; failed: number } {
  const accepted = Math.round(attempts * (successRate ?? 0));
  return { accepted, failed: attempts - accepted };
}

export function RequestsChart(props: ChartProps): VNode {
  const maxValue = Math.max(0, ...props.buckets.map(({ attempts }) => attempts));
  const axisMax = computeAxisMax(maxValue);
  const points = toDataPoints(props, (bucket) => [
    { label: "Accepted", value: formatNumber(countOutcomes(bucket).accepted), series: "success" },
    { label: "Failed", value: formatNumber(countOutcomes(bucket).failed), series: "error" },
    { label: "Success rate", value: formatPercent(bucket.successRate) },
  ]);
  const legend = (
    <ul class="legend">
      <li>
        <span class="swatch" data-series="success" />
        Accepted
      </li>
      <li>
        <span class="swatch" data-series="error" />
        Failed
      </li>
    </ul>
  );
  const renderBar = (count: number, series: DataValue["series"]): VNode | false =>
    count > 0 && <span data-series={series} style={{ height: toPercent(count / axisMax) }} />;
  return (
    <Card title={`Requests per ${props.interval}`} actions={legend}>
      <ChartFrame
        label="Requests over time"
        points={points}
        axisMax={axisMax}
        formatAxis={formatCompactNumber}
        empty={maxValue === 0}
      >
        <div class="chart-bars">
          {props.buckets.map((bucket) => (
            <div key={bucket.start}>
              {renderBar(countOutcomes(bucket).accepted, "success")}
              {renderBar(countOutcomes(bucket).failed, "error")}
            </div>
          ))}
        </div>
      </ChartFrame>
    </Card>
  );
}

type Point = readonly [x: number, y: number];

/** A bucket without requests ends a segment, because its latency is undefined rather than 0. */
function splitIntoSegments(values: readonly (number | null)[], axisMax: number): Point[][] {
  const segments: Point[][] = [];
  values.forEach((value, index) => {
    if (value === null) return;
    if ((values[index - 1] ?? null) === null) segments.push([]);
    segments.at(-1)?.push([index + 0.5, 1 - value / axisMax]);
  });
  return segments;
}

export function LatencyChart(props: ChartProps): VNode {
  const averages = props.buckets.map(({ averageLatencyMs }) => averageLatencyMs);
  const axisMax = computeAxisMax(Math.max(0, ...averages.map((average) => average ?? 0)));
  const segments = splitIntoSegments(averages, axisMax);
  const points = toDataPoints(props, (bucket) => [
    { label: "Average", value: formatLatency(bucket.averageLatencyMs), series: "main" },
    { label: "Slowest", value: formatLatency(bucket.maxLatencyMs) },
  ]);
  const buildPath = (shape: (run: Point[]) => string): string => segments.map(shape).join("");
  return (
    <Card title="Average response time">
      <ChartFrame
        label="Response time over time"
        points={points}
        axisMax={axisMax}
        formatAxis={formatLatency}
        empty={segments.length === 0}
      >
        <svg class="chart-line" viewBox={`0 0 ${averages.length} 1`} preserveAspectRatio="none" aria-hidden="true">
          <path class="area" d={buildPath((run) => `M${run[0]?.[0]},1L${run.join("L")}V1z`)} />
          <path d={buildPath((run) => `M${run.join("L")}`)} />
          <path class="points" d={buildPath((run) => `M${run.at(-1)}h0`)} />
        </svg>
      </ChartFrame>
    </Card>
  );
}
