export interface OutputOptions {
  json?: boolean;
}

export function print({ json }: OutputOptions, value: unknown, lines: string[]): void {
  // Anyone can name a sandbox app, and a name must not steer the operator's terminal.
  const tame = (text: string) =>
    text.replace(
      /[\p{Cc}\p{Bidi_Control}]/gu,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
  console.log(json ? tame(JSON.stringify(value)) : lines.map(tame).join("\n"));
}
