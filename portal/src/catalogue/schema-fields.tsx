import type { VNode } from "preact";
import { describeType, getFieldVariants, type Schema, type SchemaField } from "./schema.ts";

function FieldList({ fields }: { fields: readonly SchemaField[] }): VNode {
  return (
    <ul class="schema">
      {fields.map(({ name, schema, isRequired }, index) => (
        <li key={index}>
          <div class="cluster">
            <code>{name}</code>
            <span class="hint">
              {describeType(schema)}
              {!isRequired && ", optional"}
            </span>
          </div>
          {schema.description && <p class="muted small">{schema.description}</p>}
          <SchemaFields schema={schema} />
        </li>
      ))}
    </ul>
  );
}

export function SchemaFields({ schema }: { schema: Schema }): VNode {
  const variants = getFieldVariants(schema);
  return (
    <>
      {variants.map((fields, index) => (
        <div key={index} class="schema-variant">
          {variants.length > 1 && (
            <p class="label">
              Variant {index + 1} of {variants.length}
            </p>
          )}
          <FieldList fields={fields} />
        </div>
      ))}
    </>
  );
}
