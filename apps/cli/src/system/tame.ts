const STEERING = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

/** Spells out what could move the cursor, start a line or reorder one. JSON stays JSON of the same value. */
export function tame(text: string): string {
  return text.replace(STEERING, (character) =>
    character === "\n" ? "\\n" : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
