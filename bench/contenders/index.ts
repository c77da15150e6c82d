import type { ContenderName, Sender, Setup } from "./contender.ts";

/** Loaded on demand, so that a trial's process loads only its own contender. */
const LOADERS: Record<ContenderName, () => Promise<{ open(setup: Setup): Promise<Sender> }>> = {
  hooklane: () => import("./hooklane.ts"),
  prisma: () => import("./prisma.ts"),
  drizzle: () => import("./drizzle.ts"),
  nestjs: () => import("./nestjs.ts"),
  sqlite: () => import("./sqlite.ts"),
  mysql: () => import("./mysql.ts"),
  http: () => import("./http.ts"),
  "http-api-key": async () => ({ open: (await import("./http.ts")).openWithApiKey }),
  "svix-api": () => import("./svix-api.ts"),
  graphile: () => import("./graphile.ts"),
  "pg-boss": () => import("./pg-boss.ts"),
  "pg-boss-prisma": () => import("./pg-boss-prisma.ts"),
  bullmq: () => import("./bullmq.ts"),
  "bullmq-pg": async () => ({ open: (await import("./bullmq.ts")).openOnPostgres }),
};

export async function openContender(name: ContenderName, setup: Setup): Promise<Sender> {
  return (await LOADERS[name]()).open(setup);
}
