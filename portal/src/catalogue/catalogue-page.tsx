import type { VNode } from "preact";
import type { EventType } from "../api/types.ts";
import { route } from "../lib/route.ts";
import { useScope } from "../lib/scope.ts";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Page, Tabs } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Card } from "../ui/surfaces.tsx";
import { EventTypeDialog } from "./event-type-dialog.tsx";
import { SchemaFields } from "./schema-fields.tsx";
import { StoredTypes } from "./stored-types.tsx";
import { useTypeSearch } from "./type-search.tsx";
import { useCatalogue } from "./use-catalogue.ts";

function TypeCard({ entry: { type, description, schema, example } }: { entry: EventType }): VNode {
  const recentEventsLink = (
    <a class="small" href={useScope().getHref(["events"], { q: type })}>
      Recent events
    </a>
  );
  return (
    <Card title={type} actions={recentEventsLink}>
      <div class="stack">
        <p class="muted">{description ?? "This event type has no description."}</p>
        {schema && <SchemaFields schema={schema} />}
        {example !== null && <Code label="Example data" text={JSON.stringify(example)} />}
        {schema && (
          <details class="disclosure">
            <summary>JSON Schema</summary>
            <Code label="Schema of data" text={JSON.stringify(schema)} />
          </details>
        )}
      </div>
    </Card>
  );
}

function Catalogue({ catalogue }: { catalogue: readonly EventType[] }): VNode {
  const { getHref } = useScope();
  const [matches, searchInput] = useTypeSearch(catalogue);
  const selectedType = route.value.query.get("type");
  const selected = catalogue.find(({ type }) => type === selectedType) ?? catalogue[0];
  if (!selected) {
    return (
      <Card flush>
        <Empty icon="book" title="No event types are listed">
          Endpoints can still receive all events, or name the types they want.
        </Empty>
      </Card>
    );
  }
  return (
    <div class="catalogue">
      <div class="stack tight">
        {searchInput}
        <nav class="card link-list" aria-label="Event types">
          {matches.map(({ type, description }) => (
            <a key={type} href={getHref(["event-types"], { type })} aria-current={type === selected.type || undefined}>
              <strong>{type}</strong>
              <span class="hint truncate">{description}</span>
            </a>
          ))}
          {matches.length === 0 && <p class="muted">No event type matches.</p>}
        </nav>
      </div>
      <TypeCard entry={selected} />
    </div>
  );
}

function LoadedCatalogue(): VNode {
  return (
    <Loaded resource={useCatalogue()} framed>
      {(catalogue) => <Catalogue catalogue={catalogue} />}
    </Loaded>
  );
}

export function CataloguePage(): VNode {
  const { allTenants, canAdminister, getHref } = useScope();
  const isStoredTab = allTenants && route.value.query.get("tab") === "stored";
  const catalogue = { label: "Catalogue", href: getHref(["event-types"]) };
  const stored = { label: "Stored types", href: getHref(["event-types"], { tab: "stored" }) };
  const addButton = (
    <Button variant="primary" icon="plus" onClick={() => openDialog(<EventTypeDialog />)}>
      Add event type
    </Button>
  );
  return (
    <Page
      title="Event types"
      subtitle="What endpoints can subscribe to, and the data that each event carries."
      actions={allTenants && canAdminister && addButton}
    >
      {allTenants && (
        <div class="tab-row">
          <Tabs
            label="Event type views"
            links={[catalogue, stored]}
            current={(isStoredTab ? stored : catalogue).href}
          />
        </div>
      )}
      {isStoredTab ? <StoredTypes /> : <LoadedCatalogue />}
    </Page>
  );
}
