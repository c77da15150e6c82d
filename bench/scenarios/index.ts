import { COMPARISON } from "./comparison.ts";
import { DELIVERY_MODES } from "./delivery-modes.ts";
import { EXTENDED } from "./extended.ts";
import { FOOTPRINT } from "./footprint.ts";
import { GROWTH, READ_SCENARIOS } from "./growth.ts";
import { INTERFACE_SCENARIOS } from "./interfaces.ts";
import { PORTAL } from "./portal.ts";
import { REAL_CONDITIONS } from "./real-conditions.ts";
import { RESPONSIVENESS } from "./responsiveness.ts";
import type { Scenario } from "./scenario.ts";

export const SUITES: Readonly<Record<string, readonly Scenario[]>> = {
  comparison: COMPARISON,
  "real-conditions": REAL_CONDITIONS,
  responsiveness: RESPONSIVENESS,
  interfaces: INTERFACE_SCENARIOS,
  footprint: FOOTPRINT,
  growth: GROWTH,
  "delivery-modes": DELIVERY_MODES,
  reading: READ_SCENARIOS,
  portal: PORTAL,
  extended: EXTENDED,
};

export const SCENARIOS: readonly Scenario[] = Object.values(SUITES).flat();
