import type { VNode } from "preact";
import { findSubscriptionWarnings } from "../catalogue/subscription-warnings.ts";
import { useCatalogue } from "../catalogue/use-catalogue.ts";
import type { Pair } from "../ui/pairs-field.tsx";
import { Notice } from "../ui/surfaces.tsx";
import { matchesMissingValue } from "./conditions.ts";

const MAX_NOTICES = 3;

/** These are warnings rather than errors, because a sender may publish types that its catalogue does not list. */
export function SubscriptionNotices({ types, conditions }: { types: readonly string[]; conditions: Pair[] }): VNode {
  const paths = conditions.flatMap(([path, text]) => (!matchesMissingValue(text) && path.trim()) || []);
  const catalogue = useCatalogue().value;
  const warnings = catalogue ? findSubscriptionWarnings(catalogue, types, paths) : [];
  return (
    <>
      {warnings.slice(0, MAX_NOTICES).map((warning, index) => (
        <Notice key={index} tone="warn" role="status">
          {warning}
        </Notice>
      ))}
    </>
  );
}
