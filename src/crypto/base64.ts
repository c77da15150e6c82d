const BASE64_PATTERN = /^[A-Za-z0-9+/]*={0,2}$/;

/** Decodes a key with optional `prefix` and padding. It validates first: `Buffer.from` skips invalid characters. */
export function decodeKey(text: unknown, prefix = ""): Buffer | { problem: string } {
  if (typeof text !== "string") return { problem: text === undefined ? "is undefined" : "is not a string" };
  const trimmed = text.trim();
  const encoded = trimmed.startsWith(prefix) ? trimmed.slice(prefix.length) : trimmed;
  const otherPrefix = /^wh(sec|sk|pk)_/.exec(encoded)?.[0];
  if (otherPrefix) return { problem: `has a misplaced prefix, ${otherPrefix}` };
  if (encoded === "") return { problem: "is empty" };
  if (/^["']/.test(encoded)) return { problem: "is wrapped in quotes" };
  if (!BASE64_PATTERN.test(encoded)) return { problem: "contains characters that are not base64" };
  if (encoded.replace(/=+$/, "").length % 4 === 1) return { problem: "has a character too many or too few for base64" };
  return Buffer.from(encoded, "base64");
}

/** Like `decodeKey`, but requires exactly 32 bytes. */
export function decodeKey32(text: unknown, prefix = ""): Buffer | { problem: string } {
  const key = decodeKey(text, prefix);
  if ("problem" in key || key.length === 32) return key;
  return { problem: /^[0-9a-f]{64}$/i.test(String(text).trim()) ? "is in hex" : `has ${key.length} bytes` };
}
