import { type Command, Option } from "commander";
import type { Page, PageQuery } from "../../api/common.ts";
import { createIntegerParser, parseNonEmpty } from "../flags.ts";
import { flushOutput, outputClosed, print, printError, printResult, write } from "./output.ts";
import { type Columns, createTableFormatter } from "./table.ts";
import { toJson } from "./text.ts";

const MAX_PAGE_SIZE = 1_000;

export interface PageFlags {
  limit?: number;
  cursor?: string;
  all?: boolean;
  json?: boolean;
}

export interface Listing<Item> {
  read(query: PageQuery): Promise<Page<Item>>;
  columns: Columns<Item>;
  /** The message printed for an empty list. */
  empty: string;
}

export function withPageFlags(command: Command): Command {
  return command
    .option("--limit <count>", "the page size (default: 50)", createIntegerParser(1, MAX_PAGE_SIZE))
    .option("--cursor <cursor>", "continue from a previous page", parseNonEmpty)
    .addOption(new Option("--all", "show every page").conflicts("limit"));
}

export async function* iteratePages<Item>(read: Listing<Item>["read"], from?: string): AsyncGenerator<Item[]> {
  let cursor: string | null | undefined = from;
  do {
    const page: Page<Item> = await read({ limit: MAX_PAGE_SIZE, cursor });
    if (page.items.length > 0) yield page.items;
    cursor = page.nextCursor;
  } while (cursor !== null);
}

export async function printListing<Item>(flags: PageFlags, listing: Listing<Item>): Promise<void> {
  if (flags.all) return printEveryPage(flags, listing);
  const page = await listing.read({ limit: flags.limit, cursor: flags.cursor });
  printResult(flags, page, ({ items }) =>
    items.length > 0 ? createTableFormatter(listing.columns)(items) : listing.empty,
  );
  if (page.nextCursor && !flags.json) printError(`There are more: add --all, or --cursor=${page.nextCursor}`);
}

/** Buffers one page at a time. The JSON output has the shape of a single page. */
async function printEveryPage<Item>({ json, cursor }: PageFlags, listing: Listing<Item>): Promise<void> {
  const formatPage = createTableFormatter(listing.columns);
  let started = false;
  for await (const items of iteratePages(listing.read, cursor)) {
    if (json) write((started ? "," : '{"items":[') + items.map(toJson).join(","));
    else print(formatPage(items));
    started = true;
    await flushOutput();
    if (outputClosed.aborted) return;
  }
  if (!started) printResult({ json }, { items: [], nextCursor: null }, () => listing.empty);
  else if (json) print('],"nextCursor":null}');
}
