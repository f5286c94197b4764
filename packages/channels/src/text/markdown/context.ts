/** What the writers of one source share. */
export interface Context {
  lines: string[];
  allowance: Allowance;
  /** Labels whose target has been written once. */
  shownReferences: Set<string>;
}

/**
 * Characters to spend on what the source says once and the text repeats: indentation, table headers, padding and
 * the targets of references. When they run out the layout gets plainer, so the text stays linear in the source.
 */
interface Allowance {
  spend(characters: number): boolean;
}

const BASE_ALLOWANCE = 16_000;

export function createAllowance(sourceLength: number): Allowance {
  let left = BASE_ALLOWANCE + sourceLength;
  return {
    spend(characters) {
      if (characters > left) return false;
      left -= characters;
      return true;
    },
  };
}
