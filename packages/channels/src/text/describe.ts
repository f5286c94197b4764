const MAX_DETAILS = 20;
const MAX_DEPTH = 4;
/** Ids, sizes and the like, which tell a reader nothing. */
const TECHNICAL = /(^|_)(ids?|token|hash|sha256|width|height|size|offset|entities|thumbnail|color)$|^(type|is_bot)$/;

export const inWords = (name: string) => name.replaceAll("_", " ");

/** A structure's values as `name: value` lines. */
function listDetails(value: unknown, name = "", depth = MAX_DEPTH): string[] {
  if (value === null || value === undefined || value === "") return [];
  if (typeof value !== "object") return [name ? `${inWords(name)}: ${value}` : String(value)];
  if (depth === 0) return [];
  return Object.entries(value).flatMap(([key, item]) =>
    TECHNICAL.test(key) ? [] : listDetails(item, Array.isArray(value) ? name : key, depth - 1),
  );
}

/** Readable text for a kind of message that we have no words of our own for. */
export function describeKind(kind: string, structure: unknown): string {
  const label = inWords(kind).replace(/^./, (first) => first.toUpperCase());
  const details = structure === true ? [] : listDetails(structure).slice(0, MAX_DETAILS);
  return details.length > 0 ? [`${label}:`, ...details].join("\n- ") : `${label} (the channel gave no details)`;
}
