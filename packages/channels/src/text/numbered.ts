import type { Button } from "@switchboard/shared/contract/content";
import type { Part } from "@switchboard/shared/contract/plan";

type Choices = NonNullable<Part["buttons"]>;

/** A label, with its number and some stray marks. */
const MAX_CHOICE_LENGTH = 300;
const LETTERS = "ABCDEFGHIJ";
/** One to ten in English, Spanish, Portuguese, French and German. "Un" and "ein" are mostly articles. */
const NUMBER_WORDS = [
  "one uno eins",
  "two dos dois duas deux zwei",
  "three tres três trois drei",
  "four cuatro quatro quatre vier",
  "five cinco cinq fünf",
  "six seis sechs",
  "seven siete sete sept sieben",
  "eight ocho oito huit acht",
  "nine nueve nove neuf neun",
  "ten diez dez dix zehn",
].map((words) => words.split(" "));

function numbersIn(label: string): number[] {
  const words = label.toLowerCase().match(/\d+|\p{L}+/gu) ?? [];
  return words.map((word) => Number(word) || NUMBER_WORDS.findIndex((names) => names.includes(word)) + 1);
}

/** Buttons as lines of text, and what the part that ends with those lines must carry for an answer to count. */
export function numberButtons(buttons: Button[]): { lines: string } & Required<Pick<Part, "buttons" | "numbered">> {
  const labels = buttons.flatMap(({ id, label }) => (id ? label.normalize("NFKC") : []));
  // Beside "1. Table 2" and "2. Table 3", a typed 2 could mean either, so such a menu gets letters.
  const isOtherLine = (number: number, index: number) => number >= 1 && number <= labels.length && number !== index + 1;
  const hasLetters = labels.some((label, index) => numbersIn(label).some((it) => isOtherLine(it, index)));
  const choices: Choices = [];
  const lines = buttons.map(({ id, url, label }) => {
    const oneLine = label.replace(/\s+/g, " ").trim();
    if (!id) return `${oneLine}: ${url}`;
    const key = hasLetters ? LETTERS.charAt(choices.length) : String(choices.length + 1);
    choices.push({ key, id, label });
    return `${key}. ${oneLine}`;
  });
  return { lines: lines.join("\n"), buttons: choices, numbered: true };
}

/** A text that may be a choice, without what phones add to one: "2.", "#2", "(2)", a keycap, full width, capitals. */
export function readChoice(text: string): string | undefined {
  if (text.length > MAX_CHOICE_LENGTH) return undefined;
  const plain = text
    .normalize("NFKC")
    .replace("🔟", "10")
    .replace(/\p{Cf}|\uFE0F|\u20E3/gu, "")
    .replace(/[‘’]/g, "'")
    .replace(/\s+/g, " ");
  return plain.replace(/^ ?[#(]?|[ .)!。]+$/g, "").toLowerCase() || undefined;
}

const withoutEmoji = (text: string) => text.replace(/\p{Extended_Pictographic}|\p{Emoji_Modifier}/gu, "");

/** The button that a `readChoice` names: by its label before its number, and never if it could be either of two. */
export function findChosen(buttons: Choices, choice: string): Choices[number] | undefined {
  const names: ((button: Choices[number]) => string)[] = [
    ({ label }) => label,
    ({ key }) => key,
    ({ key, label }) => `${key}. ${label}`,
    ({ key, label }) => `${key} ${label}`,
    ({ label }) => withoutEmoji(label),
  ];
  const matches = names.map((nameOf) => buttons.filter((button) => readChoice(nameOf(button)) === choice));
  const [found, other] = matches.find((some) => some.length > 0) ?? [];
  return other ? undefined : found;
}
