import { tame } from "../system/tame.ts";

export interface OutputOptions {
  json?: boolean;
}

export function print({ json }: OutputOptions, value: unknown, lines: string[]): void {
  // Anyone can name a sandbox app, and a name must not steer the operator's terminal.
  console.log(json ? tame(JSON.stringify(value)) : lines.map(tame).join("\n"));
}
