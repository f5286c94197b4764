import { execFile } from "node:child_process";
import { mkdir, readdir, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { projectPath } from "@switchboard/shared/util/project-path";

/** What a fragment may use without declaring it. */
const GIVEN = `
declare const sb: import("@switchboard/client").Switchboard;
declare const key: string, secret: string, conversation: string;
`;

/** As in a user's project, which has `switchboard` among its packages. */
async function installPackages(folder) {
  const link = (name, target) => symlink(target, join(folder, "node_modules", name));
  await mkdir(join(folder, "node_modules"));
  for (const name of await readdir(projectPath("node_modules"))) await link(name, projectPath("node_modules", name));
  await link("switchboard", projectPath());
}

// The service's sources are written for Node's types alone, and `npm run typecheck` holds them to those.
const isInService = (error) => /^[^(]*\/(apps|packages)\/[^/]+\/src\//.test(error);

/** Type-checks blocks, each as a module, and whole files in one run. Gives the errors, at the pages' own lines. */
export async function typeErrors(blocks, files, folder) {
  const modules = blocks.map(({ page, line, language, code }) => ({
    name: `${page.replaceAll("/", "-")}-${line}.m${language}`,
    source: "\n".repeat(line) + code,
  }));
  const config = {
    extends: projectPath("tsconfig.json"),
    compilerOptions: { lib: ["es2024", "dom", "dom.asynciterable"], checkJs: true, noImplicitAny: false },
    files: ["given.d.ts", ...modules.map(({ name }) => name), ...files.map((file) => projectPath(file))],
    include: [],
  };
  await Promise.all([
    installPackages(folder),
    writeFile(join(folder, "given.d.ts"), GIVEN),
    writeFile(join(folder, "tsconfig.json"), JSON.stringify(config)),
    ...modules.map(({ name, source }) => writeFile(join(folder, name), source)),
  ]);
  const errors = await new Promise((resolve) => {
    execFile(projectPath("node_modules/.bin/tsc"), ["-p", ".", "--pretty", "false"], { cwd: folder }, (error, stdout) =>
      resolve(error ? (stdout || error.message).trim().split(/\n(?! )/) : []),
    );
  });
  return errors.filter((error) => !isInService(error));
}
