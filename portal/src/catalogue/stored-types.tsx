import type { VNode } from "preact";
import { getJson, postJson } from "../api/request.ts";
import type { Page, StoredEventType } from "../api/types.ts";
import { updateQuery } from "../lib/route.ts";
import { useScope } from "../lib/scope.ts";
import { usePages } from "../lib/use-pages.ts";
import { ActionButton, Button, SegmentedControl } from "../ui/button.tsx";
import { openConfirmation } from "../ui/confirm.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { FilterBar, getFilters, NoMatches } from "../ui/filters.tsx";
import { Empty } from "../ui/states.tsx";
import { Badge, Card } from "../ui/surfaces.tsx";
import { PagedTable } from "../ui/table.tsx";
import { RelativeTime } from "../ui/time.tsx";
import { EventTypeDialog } from "./event-type-dialog.tsx";

const VIEW_OPTIONS = [
  ["", "Active"],
  ["all", "Including archived"],
] as const;

function confirmArchive(name: string): void {
  openConfirmation({
    title: "Archive this event type?",
    consequence: `“${name}” is removed from the catalogue, and under strictEvents can no longer be published. Its subscriptions and schema still apply. You can restore it.`,
    label: "Archive event type",
    danger: true,
    async action() {
      await postJson(["event-types", name, "archive"]);
      return "Event type archived";
    },
  });
}

async function restoreEventType(name: string): Promise<string> {
  await postJson(["event-types"], { name, archived: false });
  return "Event type restored";
}

function TypeActions({ eventType }: { eventType: StoredEventType }): VNode {
  const { name, archived } = eventType;
  return (
    <div class="cluster">
      <Button label={`Edit ${name}`} onClick={() => openDialog(<EventTypeDialog eventType={eventType} />)}>
        Edit
      </Button>
      {archived ? (
        <ActionButton label={`Restore ${name}`} action={() => restoreEventType(name)}>
          Restore
        </ActionButton>
      ) : (
        <Button label={`Archive ${name}`} onClick={() => confirmArchive(name)}>
          Archive
        </Button>
      )}
    </div>
  );
}

function describeSchema({ schema, validate }: StoredEventType): string {
  if (!schema) return "None";
  return validate ? "Validates events" : "Documentation only";
}

/** The event types in the database. Those that the application defines in code are not listed. */
export function StoredTypes(): VNode {
  const { canAdminister } = useScope();
  const { q, show } = getFilters();
  const query = { search: q?.trim(), includeArchived: show === "all" };
  const loadPage = (cursor: string | undefined): Promise<Page<StoredEventType>> =>
    getJson(["stored-event-types"], { ...query, cursor, limit: 25 });
  const noTypes = (
    <Empty icon="book" title="No stored event types">
      A stored type joins those that your code defines, and its JSON Schema validates each published event.
    </Empty>
  );
  return (
    <>
      <FilterBar placeholder="Name or description">
        <SegmentedControl
          label="Show"
          options={VIEW_OPTIONS}
          value={query.includeArchived ? "all" : ""}
          onChange={(view) => updateQuery({ show: view })}
        />
      </FilterBar>
      <Card flush>
        <PagedTable
          label="Stored event types"
          pages={usePages(query, loadPage)}
          empty={query.search ? <NoMatches noun="event types" /> : noTypes}
          getKey={({ name }) => name}
          columns={[
            {
              label: "Name",
              layoutClass: "title",
              cell: ({ name, description }) => (
                <>
                  <strong class="truncate">{name}</strong>
                  <span class="truncate muted">{description}</span>
                </>
              ),
            },
            { label: "Schema", width: 170, layoutClass: "labelled", cell: describeSchema },
            {
              label: "Status",
              width: 120,
              layoutClass: "status",
              cell: ({ archived }) => (
                <Badge tone={archived ? "neutral" : "success"}>{archived ? "Archived" : "Active"}</Badge>
              ),
            },
            {
              label: "Updated",
              width: 120,
              layoutClass: "optional muted",
              cell: ({ updatedAt }) => <RelativeTime at={updatedAt} />,
            },
            canAdminister && {
              label: "Actions",
              width: 176,
              layoutClass: "end",
              cell: (eventType) => <TypeActions eventType={eventType} />,
            },
          ]}
        />
      </Card>
    </>
  );
}
