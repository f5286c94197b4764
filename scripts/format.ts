import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** Generated text as the linter wants it. */
export function format(path: string, input: string): string {
  const options = { input, cwd: ROOT, encoding: "utf8" } as const;
  return execFileSync(`${ROOT}node_modules/.bin/biome`, ["format", `--stdin-file-path=${path}`], options);
}
