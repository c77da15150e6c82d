import { useState } from "preact/hooks";
import { isNotFound } from "../api/api-error.ts";

const CONFLICT_MESSAGE =
  "Someone else changed the same field while you were editing, so nothing was saved. Save again to replace their value.";

interface RecordFormOptions<Item, Draft> {
  /** Undefined for a new record. */
  record: Item | undefined;
  createDraft(record: Item | undefined): Draft;
  /** Reads the stored record that has the draft's key. */
  load(draft: Draft): Promise<Item>;
  /** The error if a new record's key is in use. */
  duplicateMessage: string;
}

interface RecordForm<Item, Draft> {
  draft: Draft;
  bindField<Field extends keyof Draft>(field: Field): { value: Draft[Field]; onChange: (value: Draft[Field]) => void };
  /** Returns the edited fields and the stored record. Throws if saving them would overwrite someone else's data. */
  prepareSave(): Promise<{ changes: Partial<Draft>; latest: Item | undefined }>;
}

/**
 * The form of a record that is saved by an upsert, which has no version and does not distinguish a create from an
 * update.
 */
export function useRecordForm<Item, Draft extends Record<string, string | boolean>>(
  options: RecordFormOptions<Item, Draft>,
): RecordForm<Item, Draft> {
  const { record, createDraft, load, duplicateMessage } = options;
  const [base, setBase] = useState(() => createDraft(record));
  const [draft, setDraft] = useState(base);
  return {
    draft,
    bindField: (field) => ({
      value: draft[field],
      onChange: (value) => setDraft((previous) => ({ ...previous, [field]: value })),
    }),
    async prepareSave() {
      const edits = Object.entries(draft).filter(([field, value]) => value !== base[field]);
      const changes = Object.fromEntries(edits) as Partial<Draft>;
      const latest = await load(draft).catch((error) => {
        if (record || !isNotFound(error)) throw error;
        return undefined;
      });
      if (!record && latest) throw new Error(duplicateMessage);
      const remote = createDraft(latest);
      if (edits.some(([field, value]) => remote[field] !== base[field] && remote[field] !== value)) {
        setBase(remote);
        setDraft({ ...remote, ...changes });
        throw new Error(CONFLICT_MESSAGE);
      }
      return { changes, latest };
    },
  };
}
