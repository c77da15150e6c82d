import { Ajv2020 } from "ajv/dist/2020.js";
import { expect } from "vitest";

/** Returns assertions that a body conforms to the operation `operationId` of the OpenAPI `document`. */
export function createOperationValidator({ paths, components }, operationId: string) {
  const operation = Object.values(paths)
    .flatMap(Object.values)
    .find((candidate) => candidate.operationId === operationId);
  const ajv = new Ajv2020({ strict: false, validateFormats: false, allErrors: true });
  const expectValid = ({ content }, body: unknown) => {
    ajv.validate({ ...content["application/json"].schema, components }, body);
    expect(ajv.errors).toBeNull();
  };
  return {
    expectValidRequest: (body: unknown) => expectValid(operation.requestBody, body),
    expectValidResponse: ({ status, body }) => expectValid(operation.responses[status], body),
  };
}
