import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** The path of a file that ships with Switchboard. The same from the sources and from the bundle. */
export function projectPath(...segments: string[]): string {
  let folder = dirname(fileURLToPath(import.meta.url));
  while (!existsSync(join(folder, "packages", "shared", "migrations"))) {
    if (dirname(folder) === folder) throw new Error("This copy of Switchboard is missing its migrations folder.");
    folder = dirname(folder);
  }
  return join(folder, ...segments);
}

/** The build packs the SDK under this name, beside the command. */
export const SDK_TARBALL = "switchboard-client.tgz";
