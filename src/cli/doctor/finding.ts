export interface Finding {
  /** `fail`: webhooks are not being delivered, or could be lost. `warn`: needs review. */
  status: "ok" | "warn" | "fail";
  message: string;
  remedy?: string;
}

export function createOkFinding(message: string): Finding {
  return { status: "ok", message };
}

export function createWarning(message: string, hint: string): Finding {
  return { status: "warn", message, remedy: hint };
}

export function createFailure(message: string, hint: string): Finding {
  return { status: "fail", message, remedy: hint };
}

/** Returns `findings`, or one `ok` finding if there are none. */
export function withOkDefault(findings: Finding[], okMessage: string): Finding[] {
  return findings.length > 0 ? findings : [createOkFinding(okMessage)];
}
