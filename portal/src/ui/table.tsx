import type { ComponentChildren, VNode } from "preact";
import type { Pages } from "../lib/use-pages.ts";
import { Button } from "./button.tsx";
import { Loaded } from "./states.tsx";

export interface Column<Row> {
  label: string;
  width?: number;
  /** The CSS classes that position the cell on a narrow screen, where rows become cards: `title`, `status`, `detail`, `full-width`, `inline`, `labelled`, `optional`, `end`. */
  layoutClass?: string;
  cell: (row: Row) => ComponentChildren;
}

interface TableProps<Row> {
  label: string;
  columns: readonly (Column<Row> | false)[];
  getKey: (row: Row) => string;
}

export function Table<Row>({ label, columns, getKey, rows }: TableProps<Row> & { rows: readonly Row[] }): VNode {
  const visibleColumns = columns.filter((column) => column !== false);
  return (
    <table aria-label={label}>
      <thead>
        <tr>
          {visibleColumns.map(({ label, width, layoutClass }) => (
            <th key={label} scope="col" class={layoutClass} style={{ width: width && `${width}px` }}>
              {label}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={getKey(row)}>
            {visibleColumns.map(({ label, layoutClass, cell }) => (
              <td key={label} class={layoutClass} data-label={label}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

interface PagedTableProps<Row> extends TableProps<Row> {
  pages: Pages<Row>;
  empty: VNode;
  /** Shows only the first page, as a preview. */
  compact?: boolean | undefined;
}

export function Pager({ label, pages }: { label: string; pages: Pages<unknown> }): VNode | null {
  const { pageNumber, goToPrevious, goToNext } = pages;
  if (!goToPrevious && !goToNext) return null;
  return (
    <nav class="pager" aria-label={`Pages of ${label}`}>
      <span class="hint">Page {pageNumber}</span>
      <div class="cluster">
        <Button disabled={!goToPrevious} onClick={goToPrevious}>
          Previous
        </Button>
        <Button disabled={!goToNext} onClick={goToNext}>
          Next
        </Button>
      </div>
    </nav>
  );
}

export function PagedTable<Row>({ pages, empty, compact, ...table }: PagedTableProps<Row>): VNode {
  return (
    <>
      <Loaded resource={pages}>{({ items }) => (items.length > 0 ? <Table {...table} rows={items} /> : empty)}</Loaded>
      {!compact && <Pager label={table.label.toLowerCase()} pages={pages} />}
    </>
  );
}
