import type { ErrorObject, Options } from "ajv";
import {
  createFieldError,
  describeIssues,
  getErrorMessage,
  HooklaneError,
  type ValidationIssue,
} from "../api/errors.ts";
import { runWithTimeLimit, TIMED_OUT } from "../util/run-with-time-limit.ts";
import { getAjv, loadAjv } from "./load-ajv.ts";

const COMPILE_TIMEOUT_MS = 5_000;

/** The time limit for validating one value. */
export const VALIDATION_TIMEOUT_MS = 500;

const MAX_ISSUES = 20;

const AJV_OPTIONS: Options = {
  // JSON Schema requires that unknown keywords and formats are ignored.
  strict: false,
  logger: false,
  // Otherwise `required: ["constructor"]` is satisfied by every object.
  ownProperties: true,
  // Otherwise 19.99 is not a multiple of 0.01.
  multipleOfPrecision: 6,
};

/** Returns the issues of `value`, whose paths start with `field`. It has no time limit of its own. */
export type Validator = (value: unknown, field: string) => ValidationIssue[];

function createSchemaError(message: string, path = "schema"): HooklaneError {
  return createFieldError("INVALID_INPUT", { path, reason: "invalid_value", message: `${path} ${message}` });
}

function toIssues(errors: readonly ErrorObject[] | null | undefined, field: string): ValidationIssue[] {
  return (errors ?? []).slice(0, MAX_ISSUES).map(({ instancePath, params, message = "is invalid" }) => {
    const keys = instancePath
      .split("/")
      .slice(1)
      .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
    const unknownKey = params.additionalProperty ?? params.unevaluatedProperty;
    if (unknownKey !== undefined) return { path: [field, ...keys, unknownKey].join("."), message: "is not allowed" };
    if (params.missingProperty !== undefined) {
      return { path: [field, ...keys, params.missingProperty].join("."), message: "is required" };
    }
    return { path: [field, ...keys].join("."), message };
  });
}

function selectAjvClass(dialectUri: unknown): typeof import("ajv").Ajv {
  const { draft7, draft2019, draft2020 } = getAjv();
  const pattern = /^https?:\/\/json-schema\.org\/draft[-/](07|2019-09|2020-12)\/schema#?$/;
  const draft = dialectUri === undefined ? "2020-12" : pattern.exec(String(dialectUri))?.[1];
  if (draft === undefined) throw createSchemaError("must be draft 2020-12, 2019-09 or 07.", "schema.$schema");
  return draft === "07" ? draft7.Ajv : draft === "2019-09" ? draft2019.Ajv2019 : draft2020.Ajv2020;
}

/** Each schema gets its own Ajv instance, so that `$id`s cannot collide. A remote `$ref` is an error, and is never fetched. */
export function compileSchema(schemaText: string, checksMetaSchema = false): Validator {
  // `$async` is an Ajv extension, with which the validator would return a promise for every value.
  const { $schema: dialectUri, $async: _, ...schema } = JSON.parse(schemaText);
  const ajv = new (selectAjvClass(dialectUri))({ ...AJV_OPTIONS, validateSchema: false });
  getAjv().addFormats(ajv);
  const validate = runWithTimeLimit(COMPILE_TIMEOUT_MS, () => {
    if (checksMetaSchema && !ajv.validateSchema(schema)) {
      const issues = toIssues(ajv.errors, "schema");
      throw new HooklaneError("INVALID_INPUT", `Invalid event type. ${describeIssues(issues)}`, { issues });
    }
    try {
      return ajv.compile(schema);
    } catch (error) {
      throw createSchemaError(`cannot be compiled: ${getErrorMessage(error)}`);
    }
  });
  if (validate === TIMED_OUT) throw createSchemaError(`takes more than ${COMPILE_TIMEOUT_MS} ms to compile.`);
  return (value, field) => {
    try {
      return validate(value) ? [] : toIssues(validate.errors, field);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      return [{ path: field, message: "cannot be validated, because the schema's references recurse without end" }];
    }
  };
}

/** Throws `INVALID_INPUT` unless the schema compiles and accepts the example. */
export async function assertValidSchema(schemaText: string, exampleText: string | null): Promise<void> {
  await loadAjv();
  const validate = compileSchema(schemaText, true);
  if (exampleText === null) return;
  const issues = runWithTimeLimit(VALIDATION_TIMEOUT_MS, () => validate(JSON.parse(exampleText), "example"));
  if (issues === TIMED_OUT) throw createSchemaError(`takes more than ${VALIDATION_TIMEOUT_MS} ms to validate example.`);
  if (issues.length === 0) return;
  throw new HooklaneError("INVALID_INPUT", `example does not satisfy schema. ${describeIssues(issues)}`, { issues });
}
