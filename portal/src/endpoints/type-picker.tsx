import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { EventType } from "../api/types.ts";
import { useTypeSearch } from "../catalogue/type-search.tsx";
import { useCatalogue } from "../catalogue/use-catalogue.ts";
import { formatList, parseList } from "../lib/format.ts";
import { Choice, TextField } from "../ui/fields.tsx";
import { Loaded } from "../ui/states.tsx";

const MIN_TYPES_FOR_SEARCH = 8;

interface PickerProps<Types> {
  types: Types;
  onChange: (types: Types) => void;
}

/** Returns `order.*` for `order.created`, and a type without a dot unchanged. */
const getPrefixPattern = (type: string): string => type.replace(/\..*/, ".*");

function CatalogueChoices({ catalogue, types, onChange }: PickerProps<string[]> & { catalogue: EventType[] }): VNode {
  const [matches, searchBox] = useTypeSearch(catalogue);
  const listedTypes = new Set(catalogue.flatMap(({ type }) => [type, getPrefixPattern(type)]));
  // Checked and typed types are separate states: a prefix of the name being typed may equal a checked type, and must
  // not uncheck it.
  const [checkedTypes, setCheckedTypes] = useState(types.filter((type) => listedTypes.has(type)));
  const [otherText, setOtherText] = useState(formatList(types.filter((type) => !listedTypes.has(type))));
  const prefixPatterns = [...new Set(matches.map(({ type }) => getPrefixPattern(type)))];

  function updateTypes(nextChecked: string[], nextOtherText: string): void {
    setCheckedTypes(nextChecked);
    setOtherText(nextOtherText);
    onChange([...new Set([...nextChecked, ...parseList(nextOtherText)])]);
  }

  const createToggleHandler =
    (type: string) =>
    (isChecked: boolean): void =>
      updateTypes(isChecked ? [...checkedTypes, type] : checkedTypes.filter((other) => other !== type), otherText);

  function renderChoice({ type, description }: EventType): VNode {
    const isMatchedByPrefix = type !== getPrefixPattern(type) && types.includes(getPrefixPattern(type));
    return (
      <Choice
        key={type}
        value={isMatchedByPrefix || checkedTypes.includes(type)}
        disabled={isMatchedByPrefix}
        hint={description}
        onChange={createToggleHandler(type)}
      >
        <code>{type}</code>
      </Choice>
    );
  }

  return (
    <div class="stack tight">
      {catalogue.length >= MIN_TYPES_FOR_SEARCH && searchBox}
      {catalogue.length > 0 && (
        <ul class="picker">
          {prefixPatterns.map((pattern) => (
            <li key={pattern}>
              {pattern.endsWith(".*") && (
                <Choice value={checkedTypes.includes(pattern)} onChange={createToggleHandler(pattern)}>
                  <code>{pattern}</code> <span class="muted small">including types added later</span>
                </Choice>
              )}
              <div>{matches.filter(({ type }) => getPrefixPattern(type) === pattern).map(renderChoice)}</div>
            </li>
          ))}
          {matches.length === 0 && (
            <li>
              <p class="muted">No event type matches.</p>
            </li>
          )}
        </ul>
      )}
      <TextField
        label={catalogue.length > 0 ? "Other types" : "Types"}
        hint="Separate them with commas or spaces. * matches any characters."
        value={otherText}
        onChange={(text) => updateTypes(checkedTypes, text)}
      />
    </div>
  );
}

export function TypePicker({ types, onChange }: PickerProps<string[] | null>): VNode {
  const catalogue = useCatalogue();
  return (
    <fieldset class="field">
      <legend class="label">Events to receive</legend>
      <Choice group="types" value={types === null} onChange={() => onChange(null)}>
        All events
      </Choice>
      <Choice group="types" value={types !== null} onChange={() => onChange([])}>
        Only the types I choose
      </Choice>
      {types && (
        <Loaded resource={catalogue}>
          {(eventTypes) => <CatalogueChoices catalogue={eventTypes} types={types} onChange={onChange} />}
        </Loaded>
      )}
    </fieldset>
  );
}
