/** A letter or a digit of a script that is written with spaces between words. */
const SPACED = String.raw`[[\p{L}\p{N}]--[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]]`;
const JOINED = new RegExp(`^${SPACED}{2}$`, "v");

const evenOut = (text: string) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f\p{Cf}]/gu, "")
    .normalize()
    .toLowerCase()
    .replace(/[‘’]/g, "'")
    .replace(/\s+/g, " ");

/** Whether a text has one of these as a whole word or phrase, in any case, with or without accents. */
export function hasWakeWord(text: string, words: string[]): boolean {
  if (words.length === 0) return false;
  const even = evenOut(text);
  const isWithinWord = (at: number) => at > 0 && JOINED.test(even.slice(at - 1, at + 1));
  return words.map(evenOut).some((word) => {
    for (let at = word ? even.indexOf(word) : -1; at >= 0; at = even.indexOf(word, at + 1)) {
      if (!isWithinWord(at) && !isWithinWord(at + word.length)) return true;
    }
    return false;
  });
}
