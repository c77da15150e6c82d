import type { VNode } from "preact";
import { useScope } from "../lib/scope.ts";
import { Choice, type Options, SecretField, SelectField, TextField } from "../ui/fields.tsx";
import { Notice } from "../ui/surfaces.tsx";
import type { Form } from "./advanced-fields.tsx";
import type { Draft } from "./draft.ts";

function UrlFields({ bindField, saved }: Form): VNode {
  const userInfo = bindField("savedUserInfo");
  return (
    <>
      <TextField
        label="URL"
        inputMode="url"
        required
        placeholder="https://example.com/webhooks"
        {...bindField("url")}
      />
      {saved.savedUserInfo && (
        <Choice
          hint="To replace them, write user:password@ before the host name in the URL."
          value={userInfo.value !== ""}
          onChange={(isKept) => userInfo.onChange(isKept ? saved.savedUserInfo : "")}
        >
          Use the saved user and password
        </Choice>
      )}
    </>
  );
}

function listHttpSettings({ headers, oauth2, successStatuses, requireVerification }: Draft): string[] {
  return Object.entries({
    "custom headers": headers.length > 0,
    "OAuth 2.0": oauth2 !== null,
    "success statuses": successStatuses !== "",
    verification: requireVerification,
  }).flatMap(([label, isSet]) => (isSet ? label : []));
}

/** The fields come from the session, so a destination that the application registers needs no code here. */
function QueueFields({ bindField, saved }: Form): VNode {
  const { value: destination, onChange } = bindField("destination");
  const savedValues = saved.destination?.type === destination?.type ? saved.destination : null;
  const fields = useScope().session.destinations.find(({ type }) => type === destination?.type)?.fields ?? [];
  const removedSettings = listHttpSettings(saved);
  return (
    <>
      {removedSettings.length > 0 && (
        <Notice tone="warn">Saving removes the settings that only HTTP has: {removedSettings.join(", ")}.</Notice>
      )}
      {fields.map(({ name, label, kind, required, description }) => {
        const props = {
          label,
          hint: description,
          required,
          value: destination?.[name] ?? "",
          onChange: (value: string) => onChange({ ...destination, [name]: value }),
        };
        return kind === "secret" ? (
          <SecretField key={name} {...props} redactedValue={savedValues?.[name]} />
        ) : (
          <TextField key={name} {...props} inputMode={kind} />
        );
      })}
    </>
  );
}

/** The fields for the endpoint's address: a URL, or a queue of a registered type. */
export function DestinationFields(form: Form): VNode {
  const { isEditable, bindField, saved } = form;
  const { destinations } = useScope().session;
  const { value: destination, onChange } = bindField("destination");
  const savedType = saved.destination?.type;
  const isSavedTypeUnregistered = savedType !== undefined && !destinations.some(({ type }) => type === savedType);
  const options: Options = [
    ...(isEditable("url") || savedType === undefined ? [["", "HTTP"] as const] : []),
    ...destinations.map(({ type, label }) => [type, label] as const),
    ...(isSavedTypeUnregistered ? [[savedType, savedType] as const] : []),
  ];
  const selectType = (type: string): void =>
    onChange(type === savedType ? saved.destination : type === "" ? null : { type });
  return (
    <>
      {isEditable("destination") && options.length > 1 && (
        <SelectField label="Destination" options={options} value={destination?.type ?? ""} onChange={selectType} />
      )}
      {destination ? <QueueFields {...form} /> : isEditable("url") && <UrlFields {...form} />}
    </>
  );
}
