import { readdir, rm } from "node:fs/promises";
import { build } from "esbuild";
import { create as createTar } from "tar";

const { metafile } = await build({
  entryPoints: {
    switchboard: "src/switchboard.ts",
    testing: "src/testing/testing.ts",
    "testing-service": "src/testing/service.ts",
    // A thread starts from a file, which it looks for under this name.
    "markdown-worker": "../../packages/channels/src/text/markdown-worker.ts",
  },
  outdir: "dist",
  bundle: true,
  // Every `import()` becomes a chunk of its own, so a process loads only its role.
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  // CommonJS dependencies call `require` for Node's own modules.
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  metafile: true,
  logLevel: "warning",
}).catch(() => process.exit(1));

// Old chunks go only now, so that the command is never missing while it is rebuilt.
for (const name of await readdir("dist")) {
  if (!(`dist/${name}` in metafile.outputs)) await rm(`dist/${name}`, { recursive: true });
}

// The SDK is on no registry, so `init` and the service's /sdk.tgz hand out this copy.
await createTar(
  { file: "dist/switchboard-client.tgz", cwd: "../../packages/client", prefix: "package", gzip: true, portable: true },
  ["package.json", "README.md", "dist"],
);
