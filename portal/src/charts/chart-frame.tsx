import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { toPercent } from "./scale.ts";

export interface DataValue {
  label: string;
  value: string;
  series?: "main" | "success" | "error";
}

export interface DataPoint {
  title: string;
  tick: string;
  values: readonly DataValue[];
}

interface ChartFrameProps {
  label: string;
  points: readonly DataPoint[];
  axisMax: number;
  formatAxis: (value: number) => string;
  empty: boolean;
  children: ComponentChildren;
}

const MAX_TICKS = 4;

function describePoint({ title, values }: DataPoint): string {
  return `${title}: ${values.map(({ label, value }) => `${label} ${value}`).join(", ")}`;
}

/** Renders the axes and the tooltip. Its role is `slider`, so that keyboards and screen readers can reach every value. */
export function ChartFrame({ label, points, axisMax, formatAxis, empty, children }: ChartFrameProps): VNode {
  const [active, setActive] = useState<number | null>(null);
  const lastIndex = points.length - 1;
  const index = Math.min(active ?? lastIndex, lastIndex);
  const point = points[index];
  const tickInterval = Math.ceil(points.length / MAX_TICKS);
  const moveTo = (target: number): void => setActive(Math.max(0, Math.min(lastIndex, target)));

  function onPointer({ currentTarget, clientX }: PointerEvent): void {
    const { left, width } = (currentTarget as Element).getBoundingClientRect();
    moveTo(Math.floor(((clientX - left) / width) * points.length));
  }

  function onKeyDown(event: KeyboardEvent): void {
    const target = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: lastIndex }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    moveTo(target);
  }

  return (
    <div
      class="chart"
      role="slider"
      tabIndex={0}
      aria-label={label}
      aria-valuemin={0}
      aria-valuemax={lastIndex}
      aria-valuenow={index}
      aria-valuetext={point && describePoint(point)}
      onPointerMove={onPointer}
      onPointerDown={onPointer}
      onPointerLeave={({ pointerType }) => pointerType === "mouse" && setActive(null)}
      onKeyDown={onKeyDown}
      onFocus={() => setActive((current) => current ?? lastIndex)}
      onBlur={() => setActive(null)}
    >
      {[0, 0.5, 1].map((fraction) => (
        <div key={fraction} class="chart-gridline" style={{ bottom: toPercent(fraction) }}>
          {!empty && <span>{formatAxis(axisMax * fraction)}</span>}
        </div>
      ))}
      {points.map(
        ({ tick }, tickIndex) =>
          (lastIndex - tickIndex) % tickInterval === Math.floor((tickInterval - 1) / 2) && (
            <span key={tickIndex} class="chart-tick" style={{ left: toPercent((tickIndex + 0.5) / points.length) }}>
              {tick}
            </span>
          ),
      )}
      {empty ? <span class="chart-empty">No requests in this period</span> : children}
      {active !== null && point && <Tooltip point={point} start={index / points.length} width={1 / points.length} />}
    </div>
  );
}

function Tooltip({ point, start, width }: { point: DataPoint; start: number; width: number }): VNode {
  const offsetBy = (fraction: number): string => `min(${toPercent(fraction)} + 6px, 100% - 164px)`;
  return (
    <>
      <div class="chart-highlight" style={{ left: toPercent(start), width: toPercent(width) }} />
      <div
        class="chart-tooltip"
        style={start < 0.5 ? { left: offsetBy(start + width) } : { right: offsetBy(1 - start) }}
      >
        <strong>{point.title}</strong>
        {point.values.map(({ label, value, series }) => (
          <p key={label}>
            {series && <span class="swatch" data-series={series} />}
            {label} <strong>{value}</strong>
          </p>
        ))}
      </div>
    </>
  );
}
