import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { OpenApi } from "../../apps/api/src/docs/document.ts";
import { buildOpenApi } from "../../apps/api/src/docs/openapi.ts";
import { findBreaks } from "./breaks.ts";

const pathOf = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const readJson = (path: string) => JSON.parse(readFileSync(path, "utf8"));

export const COMMITTED = pathOf("openapi.json");
export const RELEASED = pathOf("test/contract/released");

export const currentDocument = () => buildOpenApi("http://localhost:8080");

/** How `document` breaks the committed document or a released one, less the breaks that were accepted by name. */
export function brokenPromises(document: OpenApi, committed = [COMMITTED]): string[] {
  const accepted: Record<string, string> = readJson(pathOf("test/contract/accepted-breaks.json"));
  const promised = [...committed, ...readdirSync(RELEASED).map((name) => `${RELEASED}/${name}`)];
  const breaks = promised.flatMap((path) => findBreaks(readJson(path), document));
  return [...new Set(breaks)].filter((line) => !accepted[line]);
}
