import { randomBytes } from "node:crypto";
import { createOptionError } from "../errors.ts";
import { type DataDirectory, FILES } from "./data-directory.ts";
import { readNonEmptyVariable } from "./environment.ts";

const VARIABLE = "HOOKLANE_OPERATOR_KEY";

export interface OperatorKeys {
  /** Every key is accepted as a bearer key. */
  keys: string[];
  /** The name of the variable or the path of the file that contains them. */
  source: string;
}

function findOperatorKeys(dataDirectory: DataDirectory): OperatorKeys | undefined {
  const variable = readNonEmptyVariable(VARIABLE);
  const source = variable ? VARIABLE : dataDirectory.getPath(FILES.operatorKey);
  const keys = (variable ?? dataDirectory.read(FILES.operatorKey))?.trim().split(/\s*[,\n]\s*/);
  if (keys === undefined) return undefined;
  if (keys.every((key) => /^[!-~]{16,}$/.test(key))) return { keys, source };
  throw createOptionError(
    `Each key in ${source} must be 16 or more ASCII characters without spaces or commas. Remove it to generate a new key.`,
  );
}

export async function ensureOperatorKeys(dataDirectory: DataDirectory): Promise<OperatorKeys> {
  if (!findOperatorKeys(dataDirectory)) {
    await dataDirectory.writeOnce(FILES.operatorKey, `hlk_${randomBytes(32).toString("base64url")}\n`);
  }
  return requireOperatorKeys(dataDirectory);
}

export function requireOperatorKeys(dataDirectory: DataDirectory): OperatorKeys {
  const operatorKeys = findOperatorKeys(dataDirectory);
  if (operatorKeys) return operatorKeys;
  throw createOptionError(`There is no operator key. Run this where "hooklane serve" was started, or set ${VARIABLE}.`);
}
