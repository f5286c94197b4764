import type { App } from "@switchboard/shared/contract/resources";

/** An app's name, with the end of its id if another has the same name. */
export function labelOf({ id, name }: Pick<App, "id" | "name">, among: { app: Pick<App, "id" | "name"> }[]): string {
  return among.some(({ app }) => app.name === name && app.id !== id) ? `${name} (…${id.slice(-4)})` : name;
}
