import * as z from "zod/mini";
import { instant } from "../../validation/fields.ts";
import { SvixStatusError } from "./client.ts";
import { addProblem, type SvixImportJob } from "./job.ts";

const names = z.nullish(z.array(z.string()));

export const listedEndpoint = z.object({
  id: z.string(),
  uid: z.nullish(z.string()),
  url: z.string(),
  description: z.nullish(z.string()),
  disabled: z._default(z.boolean(), false),
  eventTypes: names,
  channels: names,
  channelsQuery: z.nullish(z.string()),
  throttleRate: z.nullish(z.number()),
  metadata: z.nullish(z.record(z.string(), z.unknown())),
  expiry: z.nullish(z.string()),
  createdAt: instant,
  // The names that older servers return.
  filterTypes: names,
  rateLimit: z.nullish(z.number()),
});

export type ListedEndpoint = z.output<typeof listedEndpoint>;

const secretResponse = z.object({ key: z.string() });
const headersResponse = z.object({ headers: z.record(z.string(), z.string()), sensitive: z.array(z.string()) });
const featureResponse = z.object({ enabled: z._default(z.boolean(), false) });

/** Resources of the hosted service that change an endpoint's requests. The open-source server responds 501. */
const FEATURES = ["transformation", "oauth", "mtls"] as const;

export type Feature = (typeof FEATURES)[number];

export interface SourceEndpoint extends ListedEndpoint, z.output<typeof headersResponse> {
  secret: string;
  enabledFeatures: Feature[];
}

async function isFeatureEnabled(job: SvixImportJob, endpointPath: string, feature: Feature): Promise<boolean> {
  if (job.unavailableResources.has(feature)) return false;
  try {
    return (await job.client.get(`${endpointPath}/${feature}`, featureResponse)).enabled;
  } catch (error) {
    if (!(error instanceof SvixStatusError) || ![402, 403, 404, 501].includes(error.status)) throw error;
    if (error.status === 404 || job.unavailableResources.has(feature)) return false;
    job.unavailableResources.add(feature);
    if (error.status !== 501) {
      const message = `Svix responded ${error.status} to reading an endpoint's ${feature}. Check that no endpoint uses that feature.`;
      addProblem(job, {}, "setting_dropped", message);
    }
    return false;
  }
}

/** Reads what the list of endpoints omits. `listPath` is the path of that list. */
export async function readEndpoint(
  job: SvixImportJob,
  listPath: string,
  listed: ListedEndpoint,
): Promise<SourceEndpoint> {
  const path = `${listPath}/${encodeURIComponent(listed.id)}`;
  const { key } = await job.client.get(`${path}/secret`, secretResponse);
  const headers = await job.client.get(`${path}/headers`, headersResponse);
  const enabledFeatures: Feature[] = [];
  for (const feature of FEATURES) if (await isFeatureEnabled(job, path, feature)) enabledFeatures.push(feature);
  return { ...listed, ...headers, secret: key, enabledFeatures };
}
