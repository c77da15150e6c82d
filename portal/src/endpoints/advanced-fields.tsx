import { type ComponentChildren, toChildArray, type VNode } from "preact";
import type { EndpointField } from "../api/types.ts";
import { useScope } from "../lib/scope.ts";
import { Choice, SelectField, TextField } from "../ui/fields.tsx";
import { PairsField } from "../ui/pairs-field.tsx";
import { BatchFields, OrderingField } from "./delivery-fields.tsx";
import type { Draft } from "./draft.ts";
import { OAuth2Fields } from "./oauth2-fields.tsx";

export interface Form {
  /** The values that are stored on the server. */
  saved: Draft;
  /** Whether the caller may set the field in this dialog. */
  isEditable(field: EndpointField): boolean;
  bindField<Field extends keyof Draft>(field: Field): { value: Draft[Field]; onChange: (value: Draft[Field]) => void };
}

export function AdvancedFields({ children, ...form }: Form & { children: ComponentChildren }): VNode | null {
  const { isEditable, bindField } = form;
  const isHttp = bindField("destination").value === null;
  const { session } = useScope();
  const renderNumberField = (field: "timeout" | "concurrency" | "rateLimit", label: string): VNode | false =>
    isEditable(field) && (
      <TextField label={label} type="number" min={0} step="any" placeholder="Default" {...bindField(field)} />
    );
  const renderFunctionField = (field: "filter" | "transform", label: string, names: string[]): VNode | false =>
    isEditable(field) &&
    names.length > 0 && (
      <SelectField
        label={label}
        options={[["", "None"], ...names.map((name) => [name, name] as const)]}
        {...bindField(field)}
      />
    );
  const renderRow = (...fields: (VNode | false)[]): VNode | false =>
    fields.some(Boolean) && <div class="field-row">{fields}</div>;

  const fields = [
    isHttp && isEditable("headers") && (
      <PairsField
        label="Custom headers"
        noun="header"
        example={["Authorization", "Bearer …"]}
        hint="Sent with every request. Saved values are hidden: enter a new one to replace it."
        {...bindField("headers")}
      />
    ),
    isEditable("match") && (
      <PairsField
        label="Conditions"
        noun="condition"
        example={["customer.plan", "pro"]}
        hint={
          'Send only events whose data has these values. Write "42" in quotes to match it as text. Operators are JSON, such as {"$in": ["pro", "team"]} or {"$gte": 100}.'
        }
        {...bindField("match")}
      />
    ),
    isEditable("channels") && (
      <TextField
        label="Channels"
        hint="Send only events of these channels. Separate them with commas or spaces."
        {...bindField("channels")}
      />
    ),
    isEditable("secret") && (
      <TextField
        label="Signing secret"
        placeholder="whsec_…"
        hint="Leave it empty to have one generated."
        {...bindField("secret")}
      />
    ),
    isHttp && isEditable("successStatuses") && (
      <TextField
        label="Success statuses"
        placeholder="302"
        hint="Statuses that count as delivered, in addition to 2xx. Redirects are never followed."
        {...bindField("successStatuses")}
      />
    ),
    renderRow(
      renderNumberField("timeout", "Timeout in seconds"),
      renderNumberField("concurrency", "Requests at once"),
      renderNumberField("rateLimit", "Requests a second"),
    ),
    renderRow(
      renderFunctionField("filter", "Filter", session.filters),
      renderFunctionField("transform", "Transform", session.transforms),
    ),
    isEditable("headerPrefixes") && (
      <TextField
        label="Signature header prefixes"
        placeholder="Default"
        hint="With webhook, the headers are webhook-id, webhook-timestamp and webhook-signature. List several to send each set."
        {...bindField("headerPrefixes")}
      />
    ),
    isEditable("ordered") && <OrderingField {...form} />,
    isEditable("batch") && <BatchFields {...form} />,
    isHttp && isEditable("oauth2") && <OAuth2Fields {...form} />,
    isHttp && isEditable("requireVerification") && (
      <Choice hint="Events are held until the URL answers a challenge." {...bindField("requireVerification")}>
        Require verification
      </Choice>
    ),
  ];
  if (toChildArray([fields, children]).length === 0) return null;
  return (
    <details class="disclosure">
      <summary>More options</summary>
      <div class="stack">
        {fields}
        {children}
      </div>
    </details>
  );
}
