import { appendFileSync, readFileSync } from "node:fs";
import { Ajv } from "ajv";
import addFormats from "ajv-formats";
import { expect } from "vitest";

// Svix's specification is not part of this repository. To validate each response of these tests against it, set
// SVIX_OPENAPI to the path of its `server/openapi.json`. SVIX_OPENAPI_LOG names a file that lists what was validated.

/** Ajv rejects `nullable` beside a `$ref`. Without it the schema is stricter. */
function omitUntypedNullable(key: string, value: unknown) {
  return key === "nullable" && !("type" in this) ? undefined : value;
}

const specification =
  process.env.SVIX_OPENAPI && JSON.parse(readFileSync(process.env.SVIX_OPENAPI, "utf8"), omitUntypedNullable);
const ajv = new Ajv({ strict: false, logger: false });
addFormats(ajv);
if (specification) ajv.addSchema({ components: specification.components }, "svix");

function findOperation(method: string, path: string) {
  for (const [template, operations] of Object.entries(specification.paths)) {
    const operation = operations[method.toLowerCase()];
    if (operation && new RegExp(`^${template.replace(/\{\w+\}/g, "[^/]+")}$`).test(path))
      return { template, operation };
  }
  return undefined;
}

export function assertConforms(method: string, path: string, status: number, text: string) {
  const { template, operation } = (specification && findOperation(method, path)) || {};
  if (!operation) return;
  const label = `${method} ${template} ${status}`;
  const hasDocumentedSuccess = Object.keys(operation.responses).some((code) => Number(code) < 300);
  if (status < 300 && hasDocumentedSuccess) expect(Object.keys(operation.responses), label).toContain(String(status));
  const errorSchema = status >= 400 ? "#/components/schemas/HttpErrorOut" : undefined;
  const reference = operation.responses[status]?.content?.["application/json"].schema.$ref ?? errorSchema;
  const validate = reference && ajv.getSchema(`svix${reference}`);
  if (validate) expect(validate(JSON.parse(text)) ? [] : validate.errors, `${label} ${text}`).toEqual([]);
  else expect(text, label).toBe("");
  if (process.env.SVIX_OPENAPI_LOG) appendFileSync(process.env.SVIX_OPENAPI_LOG, `${label}\n`);
}

/** A `fetch` for the Svix client that connects only to loopback. */
export function createConformanceFetch(): typeof fetch {
  return async (input, init) => {
    const url = new URL(String(input));
    expect(url.hostname).toBe("127.0.0.1");
    const response = await fetch(url, init);
    if (specification) assertConforms(init.method, url.pathname, response.status, await response.clone().text());
    return response;
  };
}
