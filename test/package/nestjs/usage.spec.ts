import { test } from "@jest/globals";
import { Test } from "@nestjs/testing";
import { exerciseModule } from "./usage";

test("the module works in a testing module", async () => {
  await exerciseModule(
    async (module) => (await Test.createTestingModule({ imports: [module] }).compile()).init(),
    "by-jest",
  );
}, 240_000);
