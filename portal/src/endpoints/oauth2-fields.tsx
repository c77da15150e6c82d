import type { VNode } from "preact";
import { Choice, SecretField, SelectField, TextField } from "../ui/fields.tsx";
import type { Form } from "./advanced-fields.tsx";
import { EMPTY_OAUTH2, type OAuth2Draft } from "./draft.ts";

const AUTH_METHODS = [
  ["client_secret_basic", "In the Authorization header"],
  ["client_secret_post", "In the request body"],
] as const;

export function OAuth2Fields({ bindField, saved }: Form): VNode {
  const { value: oauth2, onChange } = bindField("oauth2");
  const bindMember = (values: OAuth2Draft, name: keyof OAuth2Draft) => ({
    value: values[name],
    onChange: (value: string) => onChange({ ...values, [name]: value }),
  });
  return (
    <>
      <Choice
        hint="Each request carries an access token from your authorization server (client credentials grant)."
        value={oauth2 !== null}
        onChange={(isEnabled) => onChange(isEnabled ? (saved.oauth2 ?? EMPTY_OAUTH2) : null)}
      >
        Authenticate with OAuth 2.0
      </Choice>
      {oauth2 && (
        <div class="stack nested-fields">
          <TextField
            label="Token URL"
            inputMode="url"
            required
            placeholder="https://auth.example.com/oauth/token"
            {...bindMember(oauth2, "tokenUrl")}
          />
          <div class="field-row">
            <TextField label="Client ID" required {...bindMember(oauth2, "clientId")} />
            <SecretField
              label="Client secret"
              required
              redactedValue={saved.oauth2?.clientSecret}
              {...bindMember(oauth2, "clientSecret")}
            />
          </div>
          <div class="field-row">
            <TextField label="Scopes" placeholder="Optional" {...bindMember(oauth2, "scopes")} />
            <TextField label="Audience" placeholder="Optional" {...bindMember(oauth2, "audience")} />
          </div>
          <SelectField label="Send the client secret" options={AUTH_METHODS} {...bindMember(oauth2, "authMethod")} />
        </div>
      )}
    </>
  );
}
