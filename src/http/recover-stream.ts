import type { RecoverOptions, RecoverResult } from "../api/endpoints.ts";
import { ApiResponse } from "./api-response.ts";
import type { Problem, RecoverLine } from "./wire-types.ts";

export const NDJSON = "application/x-ndjson";

type Recover = (controls: Pick<RecoverOptions, "onProgress" | "signal">) => Promise<RecoverResult>;

/** Resolves at the first line, so that an error before any progress still gets its own HTTP status. */
export function streamRecovery(
  recover: Recover,
  disconnectSignal: AbortSignal,
  reportError: (error: unknown) => Problem,
): Promise<ApiResponse> {
  return new Promise((resolve, reject) => {
    const cancellation = new AbortController();
    const stop = (): void => cancellation.abort();
    let lines!: ReadableStreamDefaultController<Uint8Array>;
    const stream = new ReadableStream<Uint8Array>({
      start(controller) {
        lines = controller;
      },
      cancel: stop,
    });
    let response: ApiResponse | undefined;
    const completion = Promise.withResolvers<void>();

    function writeLine(line: RecoverLine): void {
      response ??= new ApiResponse(200, stream, NDJSON);
      // Disables response buffering in nginx.
      response.headers["x-accel-buffering"] = "no";
      response.completion = completion.promise;
      resolve(response);
      // Each progress line supersedes the previous one, so it is dropped under backpressure.
      if (cancellation.signal.aborted || ("progress" in line && lines.desiredSize === 0)) return;
      lines.enqueue(Buffer.from(`${JSON.stringify(line)}\n`));
      if (!("progress" in line)) lines.close();
    }

    disconnectSignal.addEventListener("abort", stop);
    recover({ signal: cancellation.signal, onProgress: (progress) => writeLine({ progress }) })
      .then(
        (result) => writeLine({ result }),
        (error: unknown) => (response ? writeLine({ problem: reportError(error) }) : reject(error)),
      )
      .finally(completion.resolve);
  });
}
