import { Type } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";

/** Listens on loopback, and sends the URL to the parent process. */
export async function serve(module: Type): Promise<void> {
  const app = await NestFactory.create(module, { rawBody: true, logger: ["warn", "error"] });
  await app.enableShutdownHooks().listen(process.env.PORT ?? 0, "127.0.0.1");
  process.send?.(await app.getUrl());
}
