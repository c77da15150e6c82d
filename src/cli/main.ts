#!/usr/bin/env node
import { reportError } from "./errors.ts";
import { createProgram } from "./program.ts";
import { loadEnvironment } from "./setup/environment.ts";
import { flushOutput, watchOutput } from "./terminal/output.ts";

watchOutput();

const program = createProgram();
try {
  loadEnvironment();
  await program.parseAsync();
} catch (error) {
  process.exitCode = reportError(error, Boolean(program.opts().json));
}
await flushOutput();
// A module loaded by --config may have open connections and timers.
process.exit();
