import { CommanderError } from "commander";
import { type ErrorCode, getErrorMessage, HooklaneError } from "../api/errors.ts";
import { escapeControlCharacters } from "../util/escape-control-characters.ts";
import { printError } from "./terminal/output.ts";
import { colorize, redactSecrets, toJson } from "./terminal/text.ts";

export const EXIT = { failed: 1, invalidInput: 2, database: 3, notFound: 4 } as const;

const EXIT_CODE_BY_ERROR: Readonly<Record<string, number>> = {
  INVALID_OPTION: EXIT.invalidInput,
  INVALID_INPUT: EXIT.invalidInput,
  INVALID_URL: EXIT.invalidInput,
  INVALID_SECRET: EXIT.invalidInput,
  EVENT_VALIDATION: EXIT.invalidInput,
  LIMIT_EXCEEDED: EXIT.invalidInput,
  NOT_REGISTERED: EXIT.invalidInput,
  DATABASE_UNAVAILABLE: EXIT.database,
  SCHEMA_OUTDATED: EXIT.database,
  SCHEMA_TOO_NEW: EXIT.database,
  SHARD_COUNT_MISMATCH: EXIT.database,
  NOT_FOUND: EXIT.notFound,
} satisfies Partial<Record<ErrorCode, number>>;

/** `list` is the default subcommand, so a mistyped subcommand becomes its argument. */
const UNKNOWN_ACTION_PATTERN = /^too many arguments for 'list'.*/;

export interface ErrorSummary {
  code: string;
  message: string;
}

export function createInvalidInputError(message: string): HooklaneError {
  return new HooklaneError("INVALID_INPUT", message);
}

export function createOptionError(message: string): HooklaneError {
  return new HooklaneError("INVALID_OPTION", message);
}

/** Reads the code without `instanceof`: under --config, errors may come from the CommonJS build. */
export function summarizeError(error: unknown): ErrorSummary {
  const code = (error as { code?: unknown } | undefined)?.code;
  return { code: typeof code === "string" ? code : "INTERNAL", message: redactSecrets(getErrorMessage(error)) };
}

/** Prints the error, and returns the exit code. */
export function reportError(error: unknown, json: boolean): number {
  if (error instanceof CommanderError) {
    if (error.exitCode === 0) return 0;
    if (error.code === "commander.help") return EXIT.invalidInput;
    const cause = error.message.replace(/^error: /, "").replace(UNKNOWN_ACTION_PATTERN, "There is no such action");
    return reportError(createOptionError(`${cause.replace(/\.$/, "")}. See --help.`), json);
  }
  const summary = summarizeError(error);
  const label = colorize("red", "error:", process.stderr);
  const message = escapeControlCharacters(summary.message.replaceAll("\n", " "));
  printError(json ? toJson({ error: summary }) : `${label} ${message} [${escapeControlCharacters(summary.code)}]`);
  return EXIT_CODE_BY_ERROR[summary.code] ?? EXIT.failed;
}
