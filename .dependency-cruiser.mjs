const packageNamed = (...names) => `(^|/)node_modules/(${names.join("|")})/`;
const TEST = "\\.test\\.ts$";

export default {
  forbidden: [
    {
      name: "apps-stay-apart",
      comment: "Apps meet only in Postgres and Redis. The command alone imports them, to start them.",
      severity: "error",
      from: { path: "^apps/([^/]+)/", pathNot: "^apps/cli/" },
      to: { path: "^apps/", pathNot: "^apps/$1/" },
    },
    {
      name: "packages-never-import-apps",
      comment: "A test may: a channel is proved against the simulator.",
      severity: "error",
      from: { path: "^packages/", pathNot: TEST },
      to: { path: "^apps/" },
    },
    {
      name: "channels-have-no-storage",
      comment: "A channel speaks to its vendor and knows neither SQL nor Redis, not even by way of another module.",
      severity: "error",
      from: { path: "^packages/channels/", pathNot: TEST },
      to: { path: packageNamed("postgres", "postgrator", "ioredis", "bullmq"), reachable: true },
    },
    {
      name: "contract-has-no-io",
      comment: "The contract is schemas, errors and ids, which a client in a browser can import too.",
      severity: "error",
      from: { path: "^packages/shared/src/contract/", pathNot: TEST },
      to: { pathNot: ["^packages/shared/src/contract/", packageNamed("valibot", "ulid")] },
    },
    {
      name: "source-never-imports-tests",
      severity: "error",
      from: { path: "^(apps|packages)/[^/]+/src/", pathNot: TEST },
      to: { path: ["^test/", TEST] },
    },
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
    {
      name: "every-import-resolves",
      comment: "An import that cannot be followed would slip past every rule above.",
      severity: "error",
      from: { path: "^(apps|packages)/[^/]+/src/" },
      to: { couldNotResolve: true },
    },
  ],
  options: {
    // TypeScript 7 has no JavaScript API to parse with.
    parser: "swc",
    // That parser is not given TSX, so the dashboard's own import rules are in biome.json.
    doNotFollow: { path: ["node_modules", "^apps/dashboard/"] },
    exclude: { path: "^(apps|packages)/[^/]+/dist/" },
    enhancedResolveOptions: {
      exportsFields: ["exports"],
      conditionNames: ["import", "node", "default", "types"],
      mainFields: ["main", "types"],
    },
  },
};
