import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { streamRecovery } from "../api/recover.ts";
import type { Endpoint, RecoverProgress, RecoverResult } from "../api/types.ts";
import { formatCount, formatDateTime, formatNumber } from "../lib/format.ts";
import { type Bounds, getRangeBounds, type TimeRange } from "../lib/time-range.ts";
import { Dialog, type Submit } from "../ui/dialog.tsx";
import { type Options, SelectField } from "../ui/fields.tsx";
import { CustomRange, RANGE_OPTIONS } from "../ui/range.tsx";
import { Notice } from "../ui/surfaces.tsx";
import { getOutageStart } from "./outage.ts";

type RunningStep =
  { name: "counting"; progress?: RecoverProgress } | { name: "sending"; progress?: RecoverProgress; total: number };

type Step =
  | RunningStep
  | { name: "choosing" }
  | { name: "previewed"; progress: RecoverProgress; bounds: Bounds }
  | { name: "done"; progress: RecoverProgress };

function describePurged({ purged }: RecoverProgress): string {
  return purged > 0 ? ` ${formatCount(purged, "event")} cannot be sent, because the content is no longer kept.` : "";
}

function StepReport({ step, isActive }: { step: Step; isActive: boolean }): VNode | null {
  switch (step.name) {
    case "choosing":
      return null;
    case "counting":
      return (
        <>
          <progress aria-label="Checking" />
          <p class="hint">{formatCount(step.progress?.scanned ?? 0, "event")} checked…</p>
        </>
      );
    case "sending": {
      const queued = step.progress?.queued ?? 0;
      return (
        <>
          <progress aria-label="Recovery" value={queued} max={step.total} />
          <p class="hint">
            {formatNumber(queued)} of {formatNumber(step.total)} queued…
          </p>
        </>
      );
    }
    case "previewed": {
      const { missing, scanned } = step.progress;
      const title =
        missing > 0 ? `${formatCount(missing, "event is", "events are")} missing` : "Nothing is missing in this period";
      return (
        <Notice tone={missing > 0 ? "info" : "success"} title={title}>
          {formatCount(scanned, "event")} checked.{missing > 0 && " Nothing has been sent yet."}
          {describePurged(step.progress)}
        </Notice>
      );
    }
    case "done":
      return (
        <Notice tone="success" title={`${formatCount(step.progress.queued, "event")} queued`}>
          {isActive ? "Follow them in the list of deliveries." : "They are sent once the endpoint is active."}
          {describePurged(step.progress)}
        </Notice>
      );
  }
}

export function RecoverDialog({ endpoint, previewOnOpen }: { endpoint: Endpoint; previewOnOpen?: boolean }): VNode {
  const outageStart = getOutageStart(endpoint);
  const outageOptions: Options = outageStart
    ? [["outage", endpoint.lastDisabledAt ? "Since it was disabled" : "Since it began to fail"]]
    : [];
  const [range, setRange] = useState<TimeRange>({ range: outageStart ? "outage" : "24h" });
  const [step, setStep] = useState<Step>({ name: "choosing" });
  const [abortController] = useState(() => new AbortController());
  useEffect(() => {
    // If this preview fails, the Preview button repeats it and displays the error.
    if (previewOnOpen) runPreview().catch(() => {});
    return () => abortController.abort();
  }, []);

  async function runStep(options: Bounds & { dryRun?: true }, runningStep: RunningStep): Promise<RecoverResult> {
    setStep(runningStep);
    try {
      return await streamRecovery(endpoint.id, options, abortController.signal, (progress) =>
        setStep({ ...runningStep, progress }),
      );
    } catch (error) {
      setStep({ name: "choosing" });
      throw error;
    }
  }

  async function runPreview(): Promise<void> {
    const bounds = range.range === "outage" ? { since: outageStart } : getRangeBounds(range);
    const result = await runStep({ ...bounds, dryRun: true }, { name: "counting" });
    // The result's `until` excludes the events published after the preview.
    setStep({ name: "previewed", bounds: { since: bounds.since, until: result.until }, progress: result });
  }

  function getSubmit(): Submit | undefined {
    if (step.name === "done") return undefined;
    if (step.name === "sending") return { label: "Queueing", disabled: true, run: runPreview };
    const total = step.name === "previewed" ? step.progress.missing - step.progress.purged : 0;
    if (step.name !== "previewed" || total === 0)
      return { label: "Preview", disabled: step.name === "counting", run: runPreview };
    const sendEvents = async (): Promise<void> =>
      setStep({ name: "done", progress: await runStep(step.bounds, { name: "sending", total }) });
    return { label: `Send ${formatCount(total, "event")}`, run: sendEvents };
  }

  function changeRange(changes: TimeRange): void {
    setRange({ ...range, ...changes });
    setStep({ name: "choosing" });
  }

  const isRunning = step.name === "counting" || step.name === "sending";
  return (
    <Dialog title="Recover missed events" submit={getSubmit()} closeLabel={isRunning ? "Stop" : undefined}>
      <p class="muted">
        Sends the events that this endpoint should have received and did not. Events that are already delivered or
        queued are skipped.
      </p>
      <fieldset class="stack" disabled={isRunning}>
        <SelectField
          label="Published in"
          hint={
            range.range === "outage" && outageStart
              ? `From ${formatDateTime(outageStart)}, an hour before the first problem.`
              : undefined
          }
          options={[...outageOptions, ...RANGE_OPTIONS]}
          value={range.range ?? ""}
          onChange={(name) => changeRange({ range: name })}
        />
        <CustomRange range={range} onChange={changeRange} />
      </fieldset>
      <div role="status">
        <StepReport step={step} isActive={endpoint.state === "active"} />
      </div>
    </Dialog>
  );
}
