import type { Bounds } from "../lib/time-range.ts";
import { ApiError } from "./api-error.ts";
import { sendRequest } from "./request.ts";
import type { RecoverLine, RecoverProgress, RecoverResult } from "./types.ts";

/** Reports progress as the server streams it. Aborting stops the recovery after its current batch. */
export async function streamRecovery(
  endpointId: string,
  { dryRun, ...range }: Bounds & { dryRun?: true },
  signal: AbortSignal,
  onProgress: (progress: RecoverProgress) => void,
): Promise<RecoverResult> {
  const accept = "application/x-ndjson";
  const path = ["endpoints", endpointId, "recover"];
  const response = await (dryRun
    ? sendRequest("GET", path, { query: range, signal, accept })
    : sendRequest("POST", path, { body: range, signal, accept }));
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let partialLine = "";
  for (;;) {
    const chunk = await reader?.read().catch(() => undefined);
    if (!chunk || chunk.done) throw new Error("The connection was lost. Run it again: nothing is queued twice.");
    const lines = (partialLine + chunk.value).split("\n");
    partialLine = lines.pop() ?? "";
    for (const line of lines.map((text): RecoverLine => JSON.parse(text))) {
      if ("problem" in line) throw new ApiError(line.problem);
      if ("result" in line) return line.result;
      onProgress(line.progress);
    }
  }
}
