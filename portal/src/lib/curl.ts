/** Headers that curl computes itself. */
const COMPUTED_HEADERS = new Set(["host", "content-length", "connection", "transfer-encoding"]);

/** Characters that a terminal may interpret or hide when they are pasted. */
const UNPRINTABLE = /[\p{C}\p{Zl}\p{Zp}]/gu;

/** Quotes an argument for POSIX shells and fish. A backslash goes outside the quotes, because fish interprets it inside. */
function quoteArgument(text: string): string {
  return `'${text.replace(UNPRINTABLE, " ").replace(/['\\]/g, "'\\$&'")}'`;
}

function toOctalEscapes(text: string): string {
  return Array.from(new TextEncoder().encode(text), (byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");
}

/** Returns a `printf` format that outputs exactly `text`, and contains no quote, control character or leading dash. */
function toPrintfFormat(text: string): string {
  return text
    .replace(/^-|['\\]/g, toOctalEscapes)
    .replace(UNPRINTABLE, toOctalEscapes)
    .replaceAll("%", "%%");
}

/** Returns a shell command that repeats a request. The body goes through standard input, so it has no length limit. */
export function formatCurlCommand(url: string, headers: Readonly<Record<string, string>>, body: string): string {
  const headerOptions = Object.entries(headers)
    .filter(([name]) => !COMPUTED_HEADERS.has(name.toLowerCase()))
    .map(([name, value]) => `--header ${quoteArgument(value === "" ? `${name};` : `${name}: ${value}`)}`);
  return [
    `printf '${toPrintfFormat(body)}' |\n  curl --include --globoff --data-binary @-`,
    ...headerOptions,
    `--url ${quoteArgument(url)}`,
  ].join(" \\\n  ");
}
