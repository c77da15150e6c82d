/** Replaces a credential in every read and in the history. In an update, it keeps the stored value. */
export const REDACTED_VALUE = "********";
