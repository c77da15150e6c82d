import { COLLATION } from "./parts.ts";

export const PREFIX = "hooklane_";

/** The names in Hooklane's queries that MySQL reserves. */
const RESERVED_NAMES = ["key", "keys", "before", "stored", "terminated", "last_value"];

/** What MySQL spells differently. Its `/` returns a decimal, and every division in a query is of integers. */
const SPELLINGS: Readonly<Record<string, string>> = {
  ...Object.fromEntries(RESERVED_NAMES.map((name) => [name, quoteName(name)])),
  "as integer)": "as signed)",
  "as bigint)": "as signed)",
  "as text)": `as char charset utf8mb4) collate ${COLLATION}`,
  " / ": " div ",
  "hooklane.": PREFIX,
};

/** String literals and quoted names are matched too, so that nothing inside them is replaced. */
const TOKEN = new RegExp(
  `'(?!hooklane\\.)[^']*'|'hooklane\\.\\w+'|\`\\w+\`|\\b(?:duplicate|primary) key\\b|\\bhooklane\\.|\\b(?:${RESERVED_NAMES.join("|")})\\b|\\bas (?:integer|bigint|text)\\)| / `,
  "g",
);

export function quoteName(name: string): string {
  return `\`${name}\``;
}

/** `text` is Hooklane's own SQL, without values. */
export function toMysqlSpelling(text: string): string {
  return text.replace(TOKEN, (token) => SPELLINGS[token] ?? token.replace("'hooklane.", `'${PREFIX}`));
}
