import { Dialog, openDialog, saveAndClose } from "./dialog.tsx";

interface Confirmation {
  title: string;
  consequence: string;
  label: string;
  danger?: boolean;
  /** Returns the message for the toast. */
  action: () => Promise<string>;
}

export function openConfirmation({ title, consequence, action, ...button }: Confirmation): void {
  openDialog(
    <Dialog title={title} submit={{ ...button, run: () => saveAndClose(action) }} closeLabel="Go back">
      <p class="muted">{consequence}</p>
    </Dialog>,
  );
}
