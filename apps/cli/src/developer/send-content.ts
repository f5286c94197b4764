import { openAsBlob } from "node:fs";
import { access, constants, stat } from "node:fs/promises";
import { basename } from "node:path";
import type { ContentInput, Switchboard } from "@switchboard/client";
import { MAX_FILE_BYTES } from "@switchboard/shared/contract/files";
import { errorCode } from "../system/error-code.ts";
import { CommandError } from "./command-error.ts";
import { readStdin } from "./input.ts";

export interface ContentOptions {
  markdown?: boolean;
  file?: string;
  idempotencyKey?: string;
}

async function openFile(path: string): Promise<Blob> {
  const found = await access(path, constants.R_OK)
    .then(() => stat(path))
    .catch((error) => {
      const cause = errorCode(error) === "ENOENT" ? "does not exist" : `cannot be read (${errorCode(error)})`;
      throw new CommandError(`${path} ${cause}.`, "Give --file the path of a file that this user can read.");
    });
  if (!found.isFile()) throw new CommandError(`${path} is not a regular file.`, "Give --file the path of one file.");
  if (found.size > MAX_FILE_BYTES) throw new CommandError(`${path} is over 100 MiB.`, "Send a link to it instead.");
  return openAsBlob(path);
}

/** The words, or standard input. A file needs no text, so there only `-` waits for input. */
async function readText(words: string[], { file }: ContentOptions): Promise<string> {
  const typed = words.join(" ");
  const isPiped = words.length === 0 && file === undefined && !process.stdin.isTTY;
  return typed === "-" || isPiped ? readStdin() : typed;
}

/** What `send` was given, as content. A file is uploaded. */
export async function readContent(
  client: Switchboard,
  words: string[],
  options: ContentOptions,
): Promise<ContentInput> {
  const text = await readText(words, options);
  const format = options.markdown ? "markdown" : undefined;
  if (options.file === undefined) {
    if (text.trim()) return { type: "text", text, format };
    throw new CommandError("There is nothing to send.", "Give a text as an argument or on standard input, or --file.");
  }
  const { id } = await client.files.upload(await openFile(options.file), {
    filename: basename(options.file),
    // A repeated command must name the same file, or its send would be another request.
    idempotencyKey: options.idempotencyKey && `${options.idempotencyKey}/file`,
  });
  return { type: "media", file_id: id, caption: text || undefined, format };
}
