import { inspect } from "node:util";

/** Returns the error that `action` throws or rejects with. `printed` is its full `inspect` output. */
export async function captureError(action: () => unknown) {
  try {
    await action();
  } catch (error) {
    const { message } = error as Error;
    return { ...(error as object), message, printed: inspect(error, { depth: null }) };
  }
  throw new Error("Nothing was thrown.");
}
