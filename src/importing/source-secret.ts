/**
 * `@nestarc/webhook` decodes secrets with `Buffer.from`, which ignores a last base64 character that completes no byte.
 * Hooklane rejects such a secret as mistyped, so this removes that character. The key stays the same.
 */
export function removeIgnoredBase64Character(secret: string): string {
  // `exec` would convert an undefined secret to valid base64 text.
  if (typeof secret !== "string") return secret;
  const digits = /^([A-Za-z0-9+/]+)={0,2}$/.exec(secret)?.[1];
  return digits !== undefined && digits.length % 4 === 1 ? digits.slice(0, -1) : secret;
}
