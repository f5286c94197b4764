import type { Button } from "@switchboard/shared/contract/content";
import type { Part } from "@switchboard/shared/contract/plan";

/** Buttons as lines of text, and what the part that ends with those lines must carry for an answer to count. */
export function numberButtons(buttons: Button[]): { lines: string } & Required<Pick<Part, "buttons" | "numbered">> {
  const choices: NonNullable<Part["buttons"]> = [];
  const lines = buttons.map(({ id, url, label }) => {
    const oneLine = label.replace(/\s+/g, " ").trim();
    if (!id) return `${oneLine}: ${url}`;
    return `${choices.push({ key: String(choices.length + 1), id, label })}. ${oneLine}`;
  });
  return { lines: lines.join("\n"), buttons: choices, numbered: true };
}

/** The number that a text consists of, as phones type it: "2", "2.", "#2", "(2)", a keycap, full width. */
export function readChoice(text: string): string | undefined {
  if (text.length > 20) return undefined;
  const plain = text
    .normalize("NFKC")
    .replace("🔟", "10")
    .replace(/\p{Cf}|\uFE0F|\u20E3/gu, "");
  return /^\s*[#(]?([1-9]|10)[\s.)!。]*$/.exec(plain)?.[1];
}
