export interface JsonToken {
  text: string;
  kind: "key" | "string" | "literal" | "plain";
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:"]+/g;

/** Without this limit, the output size would be quadratic in the nesting depth. */
const MAX_INDENT_DEPTH = 24;

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/**
 * Indents JSON, or returns `null` for other text. It works on tokens: parsing and printing again
 * would round large integers, reorder numeric keys and drop duplicate keys.
 */
export function indentJson(text: string): JsonToken[] | null {
  if (!isJson(text)) return null;
  const tokens = text.match(TOKEN) ?? [];
  let depth = 0;
  const breakLine = (depthChange: number): string => {
    depth += depthChange;
    return `\n${"  ".repeat(Math.min(depth, MAX_INDENT_DEPTH))}`;
  };
  return tokens.map((token, index): JsonToken => {
    if (token === "{" || token === "[") return { kind: "plain", text: token + breakLine(1) };
    if (token === "}" || token === "]") return { kind: "plain", text: breakLine(-1) + token };
    if (token === ",") return { kind: "plain", text: token + breakLine(0) };
    if (token === ":") return { kind: "plain", text: ": " };
    if (token.startsWith('"')) return { kind: tokens[index + 1] === ":" ? "key" : "string", text: token };
    return { kind: /^[{[]/.test(token) ? "plain" : "literal", text: token };
  });
}
