import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { getJson, rejectedToken } from "../api/request.ts";
import type { Session } from "../api/types.ts";
import { getRouteTenantId, route, token } from "../lib/route.ts";
import { createScope, ScopeContext } from "../lib/scope.ts";
import { useResource } from "../lib/use-resource.ts";
import { DialogOutlet } from "../ui/dialog.tsx";
import { Failure, Skeleton } from "../ui/states.tsx";
import { Toasts } from "../ui/toast.tsx";
import { Header } from "./header.tsx";
import { getSections, View } from "./sections.tsx";
import { SignIn, UnauthenticatedLayout } from "./sign-in.tsx";

function Portal({ session }: { session: Session }): VNode {
  const { segments } = route.value;
  const tenantId = session.role === "operator" ? getRouteTenantId() : undefined;
  const scope = createScope(session, tenantId);
  const [section = "", id] = segments.slice(tenantId === undefined ? 0 : 2);
  const links = getSections(scope).map(({ label, path }) => ({ label, href: scope.getHref(path ? [path] : []) }));
  const pageKey = JSON.stringify(segments);
  useEffect(() => scrollTo(0, 0), [pageKey]);
  return (
    <ScopeContext.Provider value={scope}>
      <Header links={links} current={scope.getHref(section ? [section] : [])} />
      <main key={pageKey} class="wrap stack" tabIndex={-1}>
        <View section={section} id={id} />
      </main>
      <DialogOutlet />
      <Toasts />
    </ScopeContext.Provider>
  );
}

export function App(): VNode {
  const bearer = token.value;
  const { value: session, error } = useResource(bearer, () => getJson<Session>(["session"], {}, { isUnscoped: true }));
  if (rejectedToken.value === bearer) return <SignIn expired={bearer !== null || session !== undefined} />;
  if (session) return <Portal session={session} />;
  return <UnauthenticatedLayout>{error ? <Failure error={error} /> : <Skeleton />}</UnauthenticatedLayout>;
}
