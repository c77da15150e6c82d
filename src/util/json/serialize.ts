import { isBoxedPrimitive, isDate, isMap, isPromise, isRegExp, isSet, isTypedArray } from "node:util/types";
import { EventValidationError, HooklaneError } from "../../api/errors.ts";
import { isExactNumber } from "./exact-number.ts";
import { describeSyntaxError } from "./parse.ts";
import { getRawJsonText } from "./raw-json.ts";

export interface JsonLimits {
  bodyBytes: number;
  bodyDepth: number;
}

function createSizeLimitError(field: string, { bodyBytes }: JsonLimits): HooklaneError {
  return new HooklaneError(
    "LIMIT_EXCEEDED",
    `${field} is larger than ${bodyBytes} bytes (limits.bodyBytes). Send a link to the content instead.`,
  );
}

function createDepthLimitError(field: string, { bodyDepth }: JsonLimits): HooklaneError {
  return new HooklaneError(
    "LIMIT_EXCEEDED",
    `${field} is nested more than ${bodyDepth} levels deep (limits.bodyDepth). Flatten it.`,
  );
}

/** Returns the UTF-8 size of `text` in bytes. Throws `LIMIT_EXCEEDED` if it exceeds `limits.bodyBytes`. */
export function measureWithinLimit(text: string, field: string, limits: JsonLimits): number {
  const size = text.length > limits.bodyBytes ? text.length : Buffer.byteLength(text);
  if (size > limits.bodyBytes) throw createSizeLimitError(field, limits);
  return size;
}

/** Whether an object with a `Symbol.toStringTag` or a built-in tag keeps its content outside its enumerable `keys`. */
function hasInternalContent(value: object, keys: readonly string[]): boolean {
  if (isTypedArray(value)) return false;
  return keys.length === 0 || [isMap, isSet, isPromise, isRegExp, Error.isError].some((isKind) => isKind(value));
}

/** Rejects, with its path, each value that `JSON.stringify` would throw on, drop, or turn into `null` or `{}`. */
class JsonValidator {
  /** True if the value contains an `ExactNumber` that has lost its prototype, and with it `toJSON`. */
  hasClonedExactNumbers = false;
  /** A lower bound of the output size. It ends the traversal of a value whose shared references exceed the limit. */
  #minSize = 0;
  readonly #path: (string | number)[];
  readonly #ancestors: object[] = [];
  readonly #limits: JsonLimits;

  constructor(field: string, limits: JsonLimits) {
    this.#path = [field];
    this.#limits = limits;
  }

  /** `key` is what `JSON.stringify` passes to `toJSON`. An object's member may be undefined, which omits it. */
  visit(input: unknown, key: string | number, mayBeUndefined: boolean): void {
    const value = typeof input === "object" || typeof input === "bigint" ? this.#applyToJson(input, key) : input;
    if (value === undefined && mayBeUndefined) return;
    this.#minSize += typeof value === "string" ? value.length + 2 : 1;
    if (this.#minSize > this.#limits.bodyBytes) throw createSizeLimitError(String(this.#path[0]), this.#limits);
    if (typeof value === "string" || typeof value === "boolean" || value === null || Number.isFinite(value)) return;
    if (typeof value === "object") this.#visitObject(value);
    else if (typeof value === "bigint") this.#reject("a BigInt", "Convert it to a string");
    else this.#reject(typeof value === "number" || value === undefined ? String(value) : `a ${typeof value}`);
  }

  /** Applies `toJSON`, as `JSON.stringify` does. */
  #applyToJson(input: object | bigint | null, key: string | number): unknown {
    const toJson = (input as { toJSON?: unknown } | null)?.toJSON;
    const value: unknown = typeof toJson === "function" ? toJson.call(input, String(key)) : input;
    if (value === null && isDate(input)) this.#reject("an invalid date");
    return value;
  }

  #visitObject(value: object): void {
    if (JSON.isRawJSON(value)) return;
    if (isExactNumber(value)) {
      this.hasClonedExactNumbers = true;
      return;
    }
    if (this.#ancestors.includes(value)) this.#reject("a cycle");
    if (this.#ancestors.push(value) > this.#limits.bodyDepth) {
      throw createDepthLimitError(String(this.#path[0]), this.#limits);
    }
    if (Array.isArray(value)) {
      for (let index = 0; index < value.length; index++) this.#visitMember(index, value[index], false);
    } else if (getRawJsonText(value) !== undefined) {
      this.#reject("a rawJson()", "Use it only as an event's whole data");
    } else {
      this.#visitMembers(value);
    }
    this.#ancestors.pop();
  }

  #visitMembers(value: object): void {
    const tag = Object.prototype.toString.call(value);
    const isTagged = tag !== "[object Object]";
    if (isTagged && isBoxedPrimitive(value)) {
      this.visit(value.valueOf(), "", false);
      return;
    }
    // Object.keys would allocate a string for each element of an oversized typed array.
    if (isTagged && isTypedArray(value) && value.length > this.#limits.bodyBytes / '"0":0'.length) {
      throw createSizeLimitError(String(this.#path[0]), this.#limits);
    }
    const keys = Object.keys(value);
    if (isTagged && hasInternalContent(value, keys)) {
      const typeName = tag.slice("[object ".length, -1);
      this.#reject(`${/^[AEIO]/.test(typeName) ? "an" : "a"} ${typeName}`, "Convert it to a plain object or array");
    }
    for (const key of keys) this.#visitMember(key, (value as Record<string, unknown>)[key], true);
  }

  #visitMember(key: string | number, member: unknown, mayBeUndefined: boolean): void {
    this.#path.push(key);
    this.visit(member, key, mayBeUndefined);
    this.#path.pop();
  }

  #reject(description: string, hint = "Remove or replace it"): never {
    throw new EventValidationError([
      { path: this.#path.join("."), message: `is ${description}, which JSON cannot represent. ${hint}` },
    ]);
  }
}

function replaceExactNumber(_key: string, value: unknown): unknown {
  return isExactNumber(value) ? JSON.rawJSON(value.value) : value;
}

/** `JSON.stringify`, but a value that it would lose is an error. `field` is the root of the paths in errors. */
export function serializeJson(value: unknown, field: string, limits: JsonLimits): string {
  const validator = new JsonValidator(field, limits);
  validator.visit(value, "", false);
  return JSON.stringify(value, validator.hasClonedExactNumbers ? replaceExactNumber : undefined);
}

function exceedsDepth(value: unknown, maxDepth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return maxDepth === 0 || Object.values(value).some((member) => exceedsDepth(member, maxDepth - 1));
}

/** Parses JSON text that is to be sent, enforcing `limits` and well-formed Unicode. */
export function parseWithinLimits(text: string, field: string, limits: JsonLimits): unknown {
  measureWithinLimit(text, field, limits);
  let value: unknown;
  try {
    if (!text.isWellFormed()) throw new Error("it contains a lone surrogate, which UTF-8 cannot encode");
    value = JSON.parse(text);
  } catch (error) {
    throw new EventValidationError([{ path: field, message: `must be JSON (${describeSyntaxError(error)})` }]);
  }
  if (exceedsDepth(value, limits.bodyDepth)) throw createDepthLimitError(field, limits);
  return value;
}
