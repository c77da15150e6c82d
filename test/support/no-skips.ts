import type { Reporter, TestModule } from "vitest/node";

/** For CI, where a skipped test means that a server or a browser is missing. */
export default class NoSkips implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]) {
    const skipped = modules.flatMap((module) => [...module.children.allTests("skipped")]);
    for (const test of skipped) console.error(`Skipped: ${test.module.moduleId} > ${test.fullName}`);
    if (skipped.length > 0) process.exitCode = 1;
  }
}
