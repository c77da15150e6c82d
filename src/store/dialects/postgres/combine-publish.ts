import type { HostRow, Statement } from "../../bridges/bridge.ts";
import type { Program } from "../../sql/program.ts";
import { joinFragments } from "../../sql/render.ts";

/**
 * Runs calls of the publish routines of several shards as one statement, which is atomic without a transaction. The
 * others run only if the first does not report an outdated version, for which it returns one empty value.
 */
export function* runPublishCalls(calls: readonly Statement[]): Program<HostRow[][]> {
  const fragments = [""];
  const appendText = (text: string): number => fragments.push(fragments.pop() + text);
  for (const [index, call] of calls.entries()) {
    const [first = "", ...rest] = call.fragments;
    appendText(index === 0 ? "with first_call as materialized (" : `\nunion all select '${index}', c0 from (`);
    appendText(first);
    fragments.push(...rest);
    appendText(
      index === 0
        ? ")\nselect '0'::text as call_index, c0 from first_call"
        : ") next_call where not exists (select from first_call where c0 = '')",
    );
  }
  const text = joinFragments(fragments, (index) => `$${index + 1}`);
  const rows = yield { text, fragments, params: calls.flatMap(({ params }) => params), returnsRows: true };
  const rowsByCall = Map.groupBy(rows, (row) => Number(row.call_index));
  return calls.map((_, index) => rowsByCall.get(index) ?? []);
}
