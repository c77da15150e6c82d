import { readdirSync } from "node:fs";

export interface ProcessUsage {
  rssBytes: number;
  /** After a full garbage collection. */
  heapBytes: number;
  descriptorCount: number;
}

export function measureProcessUsage(): ProcessUsage {
  if (!globalThis.gc) throw new Error("The soak run needs node --expose-gc. Start it with npm run soak.");
  globalThis.gc();
  const { rss, heapUsed } = process.memoryUsage();
  return { rssBytes: rss, heapBytes: heapUsed, descriptorCount: readdirSync("/dev/fd").length };
}
