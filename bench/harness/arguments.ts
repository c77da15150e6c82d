import { parseArgs } from "node:util";
import { type ContenderName, INTERFACES, PEERS } from "../contenders/contender.ts";
import { SCENARIOS, SUITES } from "../scenarios/index.ts";

export interface Entry {
  scenario: string;
  contenders: ContenderName[];
}

export interface Arguments {
  entries: Entry[];
  rounds: number;
  scale: number;
  inFlight: number | undefined;
  profiles: string | undefined;
  statements: boolean;
  save: string | undefined;
  from: string[];
  page: string | undefined;
}

const CONTENDERS = [...INTERFACES, ...PEERS];

const HELP = `Usage: npm run bench -- [scenario or suite ...] [options]

With no names it runs the suite "comparison"; "all" runs every suite.

  -c, --contender A,B  ${CONTENDERS.join(", ")}
  -r, --rounds N       trials of each, of which the median is reported (3)
  -s, --scale X        multiplies the amount of work (1)
  --in-flight N        the peers' concurrency, instead of each scenario's setting
  --profile DIRECTORY  write CPU profiles there, and print the functions with the most self time
  --statements         print pg_stat_statements, with nested statements
  --save FILE          write the results as JSON
  --from FILE          read results instead of running; a later file's scenarios replace an earlier one's
  --page FILE          update the measured scenarios in that page's tables, and the chart beside it
  --no-build           use dist/ even if src/ is newer

${Object.entries(SUITES)
  .map(([suite, scenarios]) =>
    [suite, ...scenarios.map(({ name, description }) => `  ${name.padEnd(22)} ${description}`)].join("\n"),
  )
  .join("\n\n")}`;

function exitWithUsageError(message: string): never {
  console.error(`${message} See --help.`);
  process.exit(2);
}

function parsePositiveNumber(name: string, text: string): number {
  return Number(text) > 0 ? Number(text) : exitWithUsageError(`--${name} must be a positive number.`);
}

function selectEntries(names: string[], contenderNames: string[]): Entry[] {
  const selectedContenders = contenderNames.map(
    (name) => CONTENDERS.find((contender) => contender === name) ?? exitWithUsageError(`Unknown contender ${name}.`),
  );
  const scenarios = names.flatMap((name) =>
    name === "all"
      ? SCENARIOS
      : (SUITES[name] ??
        SCENARIOS.find((scenario) => scenario.name === name) ??
        exitWithUsageError(`Unknown scenario or suite ${name}.`)),
  );
  const entries = [...new Set(scenarios)]
    .map(({ name, contenders = ["hooklane" as const], optionalContenders = [] }) => ({
      scenario: name,
      contenders:
        selectedContenders.length > 0
          ? selectedContenders.filter((contender) => [...contenders, ...optionalContenders].includes(contender))
          : [...contenders],
    }))
    .filter(({ contenders }) => contenders.length > 0);
  return entries.length > 0 ? entries : exitWithUsageError("None of those contenders can run those scenarios.");
}

export function readArguments(): Arguments {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      contender: { type: "string", short: "c", multiple: true, default: [] },
      rounds: { type: "string", short: "r", default: "3" },
      scale: { type: "string", short: "s", default: "1" },
      "in-flight": { type: "string" },
      profile: { type: "string" },
      statements: { type: "boolean", default: false },
      save: { type: "string" },
      from: { type: "string", multiple: true, default: [] },
      page: { type: "string" },
      "no-build": { type: "boolean" },
      help: { type: "boolean" },
    },
  });
  if (values.help) {
    console.log(HELP);
    process.exit();
  }
  const splitLists = (lists: string[]): string[] => lists.flatMap((list) => list.split(","));
  return {
    entries: selectEntries(
      positionals.length > 0 ? splitLists(positionals) : ["comparison"],
      splitLists(values.contender),
    ),
    rounds: Math.ceil(parsePositiveNumber("rounds", values.rounds)),
    scale: parsePositiveNumber("scale", values.scale),
    inFlight:
      values["in-flight"] === undefined ? undefined : Math.ceil(parsePositiveNumber("in-flight", values["in-flight"])),
    profiles: values.profile,
    statements: values.statements,
    save: values.save,
    from: values.from,
    page: values.page,
  };
}
