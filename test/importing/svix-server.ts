import { randomBytes } from "node:crypto";
import { listen } from "../http/support.ts";
import { assertConforms } from "../http/svix/specification.ts";

export const SVIX_TOKEN = "testsk_token";

const TIMESTAMPS = { createdAt: "2025-03-01T10:00:00.123456Z", updatedAt: "2025-03-01T10:00:00.123456Z" };

function createPage(items, getKey, query: URLSearchParams) {
  const limit = Number(query.get("limit") ?? 50);
  const rest = items.filter((item) => getKey(item) > (query.get("iterator") ?? ""));
  const data = rest.slice(0, limit);
  return {
    data,
    iterator: data.length > 0 ? getKey(data.at(-1)) : null,
    prevIterator: null,
    done: rest.length <= limit,
  };
}

/** A loopback fake of the read operations of Svix's API. With `isHosted` it also has transformations. */
export async function startSvixServer({ isHosted = false } = {}) {
  const applications = new Map();
  const eventTypes = [];
  const requests = [];
  let idCount = 0;
  const generateId = (prefix: string) => `${prefix}_2${String(++idCount).padStart(26, "0")}`;

  function routeRequest(path: string, query: URLSearchParams) {
    const [resource, appId, , endpointId, detail] = path.split("/").slice(3);
    if (resource === "event-type") {
      const listed = eventTypes.filter(({ archived }) => !archived || query.get("include_archived") === "true");
      const items = listed.map((type) => (query.get("with_content") === "true" ? type : { ...type, schemas: null }));
      return createPage(items, ({ name }) => name, query);
    }
    if (!appId)
      return createPage(
        [...applications.values()].map(({ fields }) => fields),
        ({ id }) => id,
        query,
      );
    const endpoints = applications.get(appId)?.endpoints;
    if (!endpointId)
      return endpoints
        ? createPage(
            endpoints.map(({ fields }) => fields),
            ({ id }) => id,
            query,
          )
        : 404;
    const endpoint = endpoints?.find(({ fields }) => fields.id === endpointId);
    if (!endpoint) return 404;
    if (detail === "secret") return { key: endpoint.secret };
    if (detail === "headers") return { headers: endpoint.headers, sensitive: endpoint.sensitive };
    return isHosted ? { enabled: endpoint.features.includes(detail) } : 501;
  }

  const server = {
    requests,
    /** Returns a status that replaces the response to the request with this index. */
    injectStatus: (_index: number): number | undefined => undefined,
    addEventType: (fields) =>
      eventTypes[eventTypes.push({ description: "", deprecated: false, ...TIMESTAMPS, ...fields }) - 1],
    addApplication(fields = {}) {
      const application = {
        fields: { id: generateId("app"), name: "App", metadata: {}, ...TIMESTAMPS, ...fields },
        endpoints: [],
      };
      applications.set(application.fields.id, application);
      return application;
    },
    addEndpoint(application, fields, details = {}) {
      const endpoint = {
        fields: { id: generateId("ep"), description: "", metadata: {}, ...TIMESTAMPS, ...fields },
        secret: `whsec_${randomBytes(24).toString("base64")}`,
        headers: {},
        sensitive: [],
        features: [],
        ...details,
      };
      application.endpoints.push(endpoint);
      return endpoint;
    },
    url: await listen((request, response) => {
      const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
      const isAuthorized = request.method === "GET" && request.headers.authorization === `Bearer ${SVIX_TOKEN}`;
      const result =
        server.injectStatus(requests.length) ?? (isAuthorized ? routeRequest(pathname, searchParams) : 401);
      const status = typeof result === "number" ? result : 200;
      const text = JSON.stringify(status === 200 ? result : { code: "error", detail: "Failed" });
      requests.push({ path: pathname, status, time: performance.now() });
      assertConforms("GET", pathname, status, text);
      response
        .writeHead(status, { "content-type": "application/json", ...(status === 429 && { "retry-after": "1" }) })
        .end(text);
    }),
  };
  return server;
}
