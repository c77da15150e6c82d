import { NestFactory } from "@nestjs/core";
import { exerciseModule } from "./usage";

void exerciseModule((module) => NestFactory.createApplicationContext(module, { logger: ["error"] }), "by-node").then(
  () => console.log("done"),
);
