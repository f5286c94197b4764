import { finished, type Readable } from "node:stream";
import { errors } from "@switchboard/shared/contract/errors";
import { MAX_TEXT_CHARACTERS, SECOND } from "@switchboard/shared/contract/limits";
import { countCodePoints, storableText } from "@switchboard/shared/contract/text";

const refuse = (problem: string, hint: string) => errors.invalid("body", problem, `Nothing was sent. ${hint}`);
const notUtf8 = () => refuse("is not valid UTF-8", "Encode the text as UTF-8.");
const cutOff = () => refuse("was cut off", "Send the whole text again.");
const tooLong = () => refuse(`must have at most ${MAX_TEXT_CHARACTERS} characters`, "Send it as several messages.");
const stalled = (ms: number) =>
  refuse(`brought nothing for ${ms / SECOND} seconds`, "End the body when the text ends.");
const empty = () => refuse("must not be empty", "Write the message's text as the body.");

interface Reading {
  stallMs: number;
  /** Ends the reading with its reason. The body stays open, so that the request can still be answered. */
  signal: AbortSignal;
  onPiece(text: string): void;
}

/** Gives a body's text once it has ended well, and each piece of it on the way. */
export async function readText(body: Readable, { stallMs, signal, onPiece }: Reading): Promise<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let text = "";
  let characters = 0;

  function decode(bytes?: Buffer) {
    try {
      return storableText(decoder.decode(bytes, { stream: bytes !== undefined }));
    } catch {
      throw notUtf8();
    }
  }

  await new Promise<void>((resolve, reject) => {
    const stall = setTimeout(() => end(stalled(stallMs)), stallMs);
    const unwatch = finished(body, (error) => end(error && cutOff()));
    const abort = () => end(signal.reason);
    function end(fault: unknown) {
      clearTimeout(stall);
      unwatch();
      body.off("data", take);
      signal.removeEventListener("abort", abort);
      if (fault) reject(fault);
      else resolve();
    }
    function take(bytes: Buffer) {
      stall.refresh();
      try {
        const piece = decode(bytes);
        characters += countCodePoints(piece);
        if (characters > MAX_TEXT_CHARACTERS) throw tooLong();
        text += piece;
        onPiece(piece);
      } catch (fault) {
        end(fault);
      }
    }
    signal.addEventListener("abort", abort);
    body.on("data", take);
  });
  text += decode();
  if (!/\S/.test(text)) throw empty();
  return text;
}
