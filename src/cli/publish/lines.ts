export interface Line {
  /** 1-based line number. */
  number: number;
  /** `null` for a line over `maxBytes`, which is never buffered. */
  bytes: Buffer | null;
}

const NEWLINE = 0x0a;

/**
 * Yields the lines that each chunk completes: large batches for a file, and no delay for a slow pipe.
 * `node:readline` would buffer a line of any length, and replace bytes that are not UTF-8.
 */
export async function* readLines(chunks: AsyncIterable<Buffer>, maxBytes: number): AsyncGenerator<Line[]> {
  let number = 0;
  let parts: Buffer[] = [];
  let size = 0;

  function appendPart(part: Buffer): void {
    size += part.length;
    if (size > maxBytes) parts = [];
    else parts.push(part);
  }

  function finishLine(): Line {
    const line = { number: ++number, bytes: size > maxBytes ? null : Buffer.concat(parts) };
    parts = [];
    size = 0;
    return line;
  }

  for await (const chunk of chunks) {
    const lines: Line[] = [];
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      appendPart(chunk.subarray(start, end));
      lines.push(finishLine());
      start = end + 1;
    }
    appendPart(chunk.subarray(start));
    if (lines.length > 0) yield lines;
  }
  if (size > 0) yield [finishLine()];
}
