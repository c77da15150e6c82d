import { X509Certificate } from "node:crypto";
import type { LookupFunction } from "node:net";
import { createSecureContext } from "node:tls";
import * as z from "zod/mini";
import type { ClientCertificate } from "../../api/endpoints.ts";
import type { NetworkOptions } from "../../api/options.ts";
import { callable } from "../../validation/fields.ts";
import { getErrorCode } from "../dispatch-error.ts";
import { parseCidr } from "./address.ts";
import { parseEndpointUrl } from "./url.ts";

const CERTIFICATE_PATTERN = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;

function runsWithoutError(action: () => unknown): boolean {
  try {
    action();
    return true;
  } catch {
    return false;
  }
}

/** Removes the escaped line breaks and indentation that PEM acquires in environment variables and YAML files. */
function normalizePem(text: string): string {
  const lines = text.split(/\\r|\\n|[\r\n]/).map((line) => line.trim());
  // A traditional encrypted key requires a blank line after its `DEK-Info` header.
  return `${lines
    .filter(Boolean)
    .join("\n")
    .replace(/^DEK-Info:.*$/m, "$&\n")}\n`;
}

function createPemSchema(maxChars: number): z.ZodMiniString {
  return z.string("must be PEM text. Read a file with the encoding utf8").check(
    z.refine((text) => text.length <= maxChars, { error: `must be at most ${maxChars} characters`, abort: true }),
    z.overwrite(normalizePem),
  );
}

/** Node silently ignores invalid certificates in the `ca` option. */
const containsCertificates = z.refine<string>(
  (text) =>
    text.match(CERTIFICATE_PATTERN)?.every((block) => runsWithoutError(() => new X509Certificate(block))) ?? false,
  "must contain complete PEM certificates, from -----BEGIN CERTIFICATE----- on. Pass the text, not a path",
);

function findKeyProblem(certificate: ClientCertificate): string | undefined {
  if (!certificate.key.includes("PRIVATE KEY-----")) return "must be a PEM private key. Pass the text, not a path";
  try {
    createSecureContext(certificate);
  } catch (error) {
    const code = getErrorCode(error);
    if (code.endsWith("KEY_VALUES_MISMATCH")) return "does not belong to the certificate";
    if (certificate.key.includes("ENCRYPTED")) return "is encrypted, and the passphrase is missing or wrong";
    return `cannot be loaded (${code})`;
  }
  return undefined;
}

export const clientCertificate: z.ZodMiniType<ClientCertificate> = z
  .strictObject({
    cert: createPemSchema(65_536).check(containsCertificates),
    key: createPemSchema(16_384),
    passphrase: z.optional(z.string().check(z.maxLength(1_024))),
  })
  .check(({ value, issues }) => {
    const message = issues.length === 0 && findKeyProblem(value);
    if (message) issues.push({ code: "custom", input: "", path: ["key"], message });
  });

const cidr = z.string().check(z.refine((text) => !!parseCidr(text), 'must be a CIDR range, such as "10.0.0.0/8"'));
const caCertificates = createPemSchema(4_194_304).check(containsCertificates);

export const networkOptions: z.ZodMiniType<NetworkOptions> = z.strictObject({
  allowPrivate: z.optional(z.union([z.boolean(), z.array(cidr)], "must be true, false or a list of CIDR ranges")),
  allowHttp: z.optional(z.boolean()),
  ca: z.optional(z.union([caCertificates, z.array(caCertificates)], "must be PEM text or a list of it, not a Buffer")),
  proxy: z.optional(
    z
      .string()
      .check(
        z.refine(
          (text) => runsWithoutError(() => parseEndpointUrl(text)),
          'must be the URL of an HTTP proxy, such as "http://proxy.example.com:3128", with any password percent-encoded',
        ),
      ),
  ),
  lookup: z.optional(callable<LookupFunction>()),
  clientCertificate: z.optional(clientCertificate),
});
