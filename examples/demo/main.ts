import { spawn } from "node:child_process";
import { parseArgs } from "node:util";
import { runTour } from "./tour.ts";

const OPENERS: Partial<Record<NodeJS.Platform, string>> = { darwin: "open", linux: "xdg-open" };

function openInBrowser(url: string): void {
  const opener = OPENERS[process.platform];
  if (!opener || !process.stdout.isTTY) return;
  spawn(opener, [url], { stdio: "ignore", detached: true })
    .on("error", () => console.log("No browser could be started. Open one of the links yourself."))
    .unref();
}

const { values } = parseArgs({ options: { once: { type: "boolean" } } });

await runTour();

if (!values.once) {
  console.log("\n4. The portal. First, a day of traffic is simulated, to fill its charts");
  const { startLiveDemo } = await import("./live.ts");
  const { customer, operator } = await startLiveDemo();
  console.log(`\n   A customer's portal:\n   ${customer}\n\n   The operator's console:\n   ${operator}`);
  console.log("\nEvents now flow to a healthy, a flaky and a dead receiver. Nothing is saved. Press Ctrl+C to stop.");
  openInBrowser(customer);
}
