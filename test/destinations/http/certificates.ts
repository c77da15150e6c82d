import { generate } from "selfsigned";

async function createCertificate(name: string, options: Parameters<typeof generate>[1]) {
  const generated = await generate([{ name: "commonName", value: name }], {
    keyType: "ec",
    algorithm: "sha256",
    ...options,
  });
  return { cert: generated.cert, key: generated.private };
}

export function createAuthority(name = "Test authority") {
  return createCertificate(name, { extensions: [{ name: "basicConstraints", cA: true, critical: true }] });
}

export const authority = await createAuthority();

/** Valid for `name` and for 127.0.0.1. */
export function issueCertificate(name: string, options: Parameters<typeof generate>[1] = {}) {
  const altNames = [
    { type: 2, value: name },
    { type: 7, ip: "127.0.0.1" },
  ] as const;
  return createCertificate(name, {
    ca: authority,
    extensions: [{ name: "subjectAltName", altNames: [...altNames] }],
    ...options,
  });
}
