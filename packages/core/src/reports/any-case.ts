/** A Postgres pattern that finds `words` as typed, in either case. `ilike` would fold only ASCII in a C locale. */
export function anyCase(words: string): string {
  const patternOf = (character: string) => {
    const cases = new Set([character, character.toLowerCase(), character.toUpperCase()]);
    if (cases.size > 1) return `[${[...cases].filter((form) => [...form].length === 1).join("")}]`;
    return character.replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
  };
  return [...words].map(patternOf).join("");
}
