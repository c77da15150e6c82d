import type { ContenderName } from "../contenders/contender.ts";
import { COMPARISON } from "../scenarios/comparison.ts";
import { REAL_CONDITIONS } from "../scenarios/real-conditions.ts";
import { RATE } from "../scenarios/scenario.ts";
import { formatNumber, TITLES } from "./format.ts";
import type { TableRow } from "./tables.ts";

const CONTENDERS: readonly ContenderName[] = ["hooklane", "graphile", "pg-boss", "bullmq", "bullmq-pg"];
const WIDTH = 760;
const BAR_X = 270;
const MAX_BAR_WIDTH = 420;
const ROW_HEIGHT = 19;
const GROUP_GAP = 14;
const TOP_MARGIN = 52;

const STYLE = `
    text { font: 13px system-ui, sans-serif; fill: #57606a; dominant-baseline: middle }
    .strong { font-weight: 600; fill: #1f2328 }
    .page { fill: #fff } .hooklane { fill: #2563eb } .peer { fill: #afb8c1 }
    @media (prefers-color-scheme: dark) {
      text { fill: #9198a1 } .strong { fill: #f0f6fc }
      .page { fill: #0d1117 } .hooklane { fill: #4493f8 } .peer { fill: #484f58 }
    }`;

/** Draws the rates of the comparison and real-conditions suites as bars on one scale. Returns null if there are none. */
export function renderChart(rows: readonly TableRow[]): string | null {
  const groups = [...COMPARISON, ...REAL_CONDITIONS].flatMap(({ name }) => {
    // A scenario's first row has its main figure.
    const row = rows.find(({ scenario }) => scenario === name);
    if (row?.figure !== RATE) return [];
    const bars = CONTENDERS.map((contender) => ({
      contender,
      rate: Number(row.cells[contender]?.replaceAll(",", "")),
    }));
    return { name, bars: bars.filter(({ rate }) => rate > 0) };
  });
  if (groups.length === 0) return null;

  const maxRate = Math.max(...groups.flatMap(({ bars }) => bars.map(({ rate }) => rate)));
  const shapes: string[] = [];
  let y = TOP_MARGIN;
  for (const { name, bars } of groups) {
    shapes.push(`<text class="strong" x="16" y="${y}">${name}</text>`);
    for (const { contender, rate } of bars) {
      const length = Math.round((rate / maxRate) * MAX_BAR_WIDTH);
      const [bar, text] = contender === "hooklane" ? ["hooklane", ' class="strong"'] : ["peer", ""];
      shapes.push(
        `<text${text} x="${BAR_X - 8}" y="${y}" text-anchor="end">${TITLES[contender]}</text>`,
        `<rect class="${bar}" x="${BAR_X}" y="${y - 8}" width="${length}" height="15" rx="2"/>`,
        `<text${text} x="${BAR_X + length + 6}" y="${y}">${formatNumber(rate)}</text>`,
      );
      y += ROW_HEIGHT;
    }
    y += GROUP_GAP;
  }
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${y}" viewBox="0 0 ${WIDTH} ${y}" role="img">
  <title>Deliveries per second, by scenario and contender</title>
  <style>${STYLE}
  </style>
  <rect class="page" width="${WIDTH}" height="${y}" rx="6"/>
  <text class="strong" x="16" y="22">Deliveries per second (higher is better)</text>
  ${shapes.join("\n  ")}
</svg>
`;
}
