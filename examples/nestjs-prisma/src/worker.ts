import { Module } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import { createWebhookModule } from "./webhooks";

@Module({ imports: [createWebhookModule({ deliver: true })] })
class WorkerModule {}

async function startWorker(): Promise<void> {
  const app = await NestFactory.createApplicationContext(WorkerModule, { logger: ["warn", "error"] });
  // On SIGTERM the worker finishes its requests, and only then is Prisma disconnected.
  app.enableShutdownHooks();
  process.send?.("ready");
}

void startWorker();
