/**
 * From the top. A directory may import from the rows below its own, and not from the other directories of its row.
 * The entry points only translate, so the command and the NestJS module may also use the other entry points.
 */
const LAYERS = [
  ["cli/"],
  ["nestjs/", "testing/"],
  ["http/", "receiver/"],
  ["index.ts"],
  ["hooklane.ts"],
  ["sharding/"],
  ["records-api.ts", "importing/", "health/"],
  ["worker/"],
  ["tenants/"],
  ["history/"],
  ["endpoints/"],
  ["publish/"],
  ["event-types/"],
  ["telemetry/", "access/"],
  ["runtime/"],
  ["config/"],
  ["store/", "destinations/"],
  ["crypto/"],
  ["domain/"],
  ["validation/"],
  ["util/"],
  ["api/"],
];

const toPattern = (directories) => `^src/(${directories.join("|")})`;

// Type imports are erased, so they create no dependency at run time.
const NOT_A_TYPE = { dependencyTypesNot: ["type-only"] };

const layerRules = LAYERS.flatMap((row, rowIndex) =>
  row.flatMap((directory) => {
    const forbidden = [...LAYERS.slice(0, rowIndex).flat(), ...row.filter((other) => other !== directory)];
    if (forbidden.length === 0) return [];
    return {
      name: "layer-order",
      from: { path: toPattern([directory]) },
      to: { path: toPattern(forbidden), ...NOT_A_TYPE },
    };
  }),
);

export default {
  forbidden: [
    ...layerRules,
    { name: "in-no-layer", from: {}, to: { path: "^src/", pathNot: toPattern(LAYERS.flat()) } },
    { name: "cycle", from: {}, to: { circular: true, viaOnly: NOT_A_TYPE } },
    { name: "unresolved", from: {}, to: { couldNotResolve: true } },
  ].map((rule) => ({ ...rule, severity: "error" })),
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
