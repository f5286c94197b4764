import { cp, mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { SetupError } from "@switchboard/shared/config/setup-error";
import { projectPath, SDK_TARBALL } from "@switchboard/shared/util/project-path";
import { create as createTar } from "tar";
import { errorCode } from "../system/error-code.ts";

const ENV = `# Any service with OpenAI's API. Until OPENAI_MODEL is set, the agent echoes. Start again after a change.
# OPENAI_MODEL=llama3.2
# OPENAI_BASE_URL=http://127.0.0.1:11434/v1
# OPENAI_API_KEY=
`;
const TSCONFIG = {
  compilerOptions: {
    target: "es2023",
    module: "nodenext",
    types: ["node"],
    strict: true,
    skipLibCheck: true,
    noEmit: true,
    allowImportingTsExtensions: true,
  },
  include: ["src"],
};

interface Manifest extends Record<string, unknown> {
  files: string[];
  devDependencies: Record<string, string>;
}

const toJson = (value: object) => `${JSON.stringify(value, null, 2)}\n`;

/** Makes a project that needs nothing of ours from a registry: it gets this very service and its SDK as tarballs. */
export async function init(given: string): Promise<void> {
  const folder = resolve(given);
  await claimFolder(folder);
  const own: Manifest = JSON.parse(await readFile(projectPath("package.json"), "utf8"));
  const versionsOf = (...names: string[]) => Object.fromEntries(names.map((name) => [name, own.devDependencies[name]]));
  const manifest = {
    name: basename(folder)
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .replace(/^-|-$/g, "")
      .replace(/^(switchboard)?$/, "agent"),
    private: true,
    type: "module",
    engines: own.engines,
    scripts: {
      dev: "switchboard dev -- tsx watch --clear-screen=false src/main.ts",
      start: "node --import tsx src/main.ts",
      test: "node --import tsx --test src/*.test.ts",
      check: "tsc",
    },
    dependencies: {
      "@switchboard/client": `file:vendor/${SDK_TARBALL}`,
      ...versionsOf("@ai-sdk/openai-compatible", "ai", "tsx", "zod"),
    },
    devDependencies: { switchboard: "file:vendor/switchboard.tgz", ...versionsOf("@types/node", "typescript") },
    allowScripts: { esbuild: false },
  };

  await cp(projectPath("examples", "starter"), folder, { recursive: true });
  await cp(projectPath("apps", "cli", "dist", SDK_TARBALL), join(folder, "vendor", SDK_TARBALL));
  await packService(own, join(folder, "vendor", "switchboard.tgz"));
  await writeFile(join(folder, "package.json"), toJson(manifest));
  await writeFile(join(folder, "tsconfig.json"), toJson(TSCONFIG));
  await writeFile(join(folder, ".gitignore"), "node_modules\n.env\n.switchboard\n");
  await writeFile(join(folder, ".env"), ENV, { mode: 0o600 });
  console.log(
    `Made an agent in ${folder}. There, run:\n\n  npm install\n  npm run dev\n\n\`npm test\` tests it, and src/agent.ts is yours to change.`,
  );
}

async function claimFolder(folder: string): Promise<void> {
  try {
    await mkdir(folder, { recursive: true });
  } catch (error) {
    throw new SetupError(`${folder} cannot be made (${errorCode(error)}): name a new folder where you may write.`);
  }
  const [found] = (await readdir(folder)).filter((name) => ![".git", ".DS_Store"].includes(name));
  if (found) throw new SetupError(`${folder} already has ${found} in it: name a new or empty folder.`);
}

/** The manifest leaves out the scripts, which build from sources that the package does not have. */
async function packService({ scripts: _, workspaces: __, ...manifest }: Manifest, file: string): Promise<void> {
  const stage = await mkdtemp(join(tmpdir(), "switchboard-init-"));
  try {
    // An entry may be a pattern under a folder. An installed package has nothing else there.
    const paths = manifest.files.map((entry) => entry.replace(/\/\*.*/, ""));
    for (const path of paths) await cp(projectPath(path), join(stage, "package", path), { recursive: true });
    await writeFile(join(stage, "package", "package.json"), toJson(manifest));
    await createTar({ file, cwd: stage, gzip: true, portable: true }, ["package"]);
  } finally {
    await rm(stage, { recursive: true, force: true });
  }
}
