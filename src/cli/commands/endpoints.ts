import { type Command, Option } from "commander";
import type { EndpointQuery, StatsQuery } from "../../api/endpoints.ts";
import { createNotFoundError } from "../../api/errors.ts";
import { escapeControlCharacters } from "../../util/escape-control-characters.ts";
import { createInvalidInputError } from "../errors.ts";
import {
  appendList,
  createAction,
  type Flags,
  parseNonEmpty,
  type TenantFlags,
  toTenantFilter,
  withRangeFlags,
  withTenantFlags,
} from "../flags.ts";
import { printResult } from "../terminal/output.ts";
import { type PageFlags, printListing, withPageFlags } from "../terminal/pages.ts";
import { parseTimeRange, type RangeFlags, readValue } from "../values.ts";
import { ENDPOINT_COLUMNS, formatEndpoint, formatStats } from "../views/endpoints.ts";
import { createHooksAction, withHooks } from "../with-hooks.ts";
import { addEndpointActions, addEndpointCommand, createSecretFlag } from "./endpoint-actions.ts";
import { type FieldFlags, parseEndpointChanges, withFieldFlags } from "./endpoint-fields.ts";

type ListFlags = TenantFlags & PageFlags & Pick<EndpointQuery, "state" | "failing" | "search" | "externalId">;

type CreateFlags = FieldFlags & TenantFlags & Pick<EndpointQuery, "state"> & { secret?: string; reason?: string };

export function addEndpoints(program: Command): void {
  const endpoints = program.command("endpoints").description("list, add and change the receivers");
  for (const add of [addList, addGet, addCreate, addUpdate, addDelete, addEndpointActions, addStats]) add(endpoints);
}

function addList(endpoints: Command): void {
  withPageFlags(
    withTenantFlags(endpoints.command("list", { isDefault: true }).description("list endpoints, oldest first")),
  )
    .addOption(new Option("--state <state>", "only those in this state").choices(["active", "paused", "disabled"]))
    .option("--external-id <id>", "only the one with this external id in each tenant", parseNonEmpty)
    .option("--failing", "only those whose latest attempt failed")
    .option("--search <text>", "only those with this id, or with this text in the description, URL or tenant")
    .action(
      createHooksAction((hooks, flags: Flags<ListFlags>) => {
        const filter = { ...toTenantFilter(flags), state: flags.state, failing: flags.failing, search: flags.search };
        return printListing(flags, {
          read: (page) =>
            hooks.endpoints.list({ ...filter, ...(flags.externalId && { externalId: flags.externalId }), ...page }),
          columns: ENDPOINT_COLUMNS,
          empty: "No endpoints.",
        });
      }),
    );
}

function addGet(endpoints: Command): void {
  addEndpointCommand(endpoints, "get", "show an endpoint").action(
    createHooksAction(async (hooks, flags, id: string) => {
      const endpoint = await hooks.endpoints.get(id);
      if (!endpoint) throw createNotFoundError("endpoint", id);
      printResult(flags, endpoint, formatEndpoint);
    }),
  );
}

function addCreate(endpoints: Command): void {
  const command = endpoints
    .command("create")
    .description("create an endpoint, and print its secret")
    .argument("[url]", "the receiver's URL; required without --destination")
    .option("--tenant <id>", "the tenant that it belongs to", parseNonEmpty)
    .addOption(new Option("--state <state>", "the initial state").choices(["active", "paused", "disabled"]))
    .option("--reason <text>", "why it starts paused or disabled")
    .addOption(createSecretFlag());
  withFieldFlags(command).action(
    createHooksAction(async (hooks, flags: Flags<CreateFlags>, url?: string) => {
      const input = {
        ...(await parseEndpointChanges(flags)),
        ...toTenantFilter(flags),
        url,
        state: flags.state,
        stateReason: flags.reason,
      };
      const created = await hooks.endpoints.create({ ...input, secret: await readValue(flags.secret) });
      printResult(flags, created, formatEndpoint);
    }, "encrypt"),
  );
}

function addUpdate(endpoints: Command): void {
  const command = addEndpointCommand(endpoints, "update", "update an endpoint; a list flag replaces the stored list");
  withFieldFlags(command.option("--url <url>", "the receiver's URL"))
    .option("--reset <flag>", "reset that flag's field to its default; may be repeated", appendList)
    .action(
      createAction(async (flags: Flags<FieldFlags>, id: string) => {
        const changes = await parseEndpointChanges(flags);
        if (Object.keys(changes).length === 0)
          throw createInvalidInputError("Nothing to change. See --help for the flags.");
        const keys =
          changes.url || changes.headers || changes.clientCertificate || changes.oauth2 || changes.destination
            ? "encrypt"
            : "none";
        const updated = await withHooks(flags, (hooks) => hooks.endpoints.update(id, changes), { keys });
        printResult(flags, updated, formatEndpoint);
      }),
    );
}

function addDelete(endpoints: Command): void {
  addEndpointCommand(
    endpoints,
    "delete",
    "delete an endpoint and cancel its pending deliveries; its history is kept",
  ).action(
    createHooksAction(async (hooks, flags, id: string) => {
      if (!(await hooks.endpoints.delete(id))) throw createNotFoundError("endpoint", id);
      printResult(flags, { id, deleted: true }, () => `Deleted ${escapeControlCharacters(id)}.`);
    }),
  );
}

function addStats(endpoints: Command): void {
  const command = endpoints
    .command("stats")
    .description("show counts, success rate and latency")
    .argument("[id]", "an endpoint's id (default: all endpoints)", parseNonEmpty);
  withRangeFlags(withTenantFlags(command))
    .addOption(new Option("--interval <interval>", "the time span of each row").choices(["hour", "day"]))
    .option(
      "--time-zone <zone>",
      "the zone in which hours and days start, such as Europe/Paris (default: UTC)",
      parseNonEmpty,
    )
    .action(
      createHooksAction(
        async (
          hooks,
          flags: Flags<RangeFlags & TenantFlags & Pick<StatsQuery, "interval" | "timeZone">>,
          id?: string,
        ) => {
          if (id && flags.tenant !== undefined)
            throw createInvalidInputError("Specify either an endpoint's id or a tenant.");
          const { interval, timeZone } = flags;
          const query = { ...parseTimeRange(flags), interval, timeZone, ...toTenantFilter(flags) };
          printResult(flags, await (id ? hooks.endpoints.stats(id, query) : hooks.stats(query)), formatStats);
        },
      ),
    );
}
