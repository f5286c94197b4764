import type { StoredFile } from "@switchboard/shared/contract/files";
import type { Conversation, Message } from "@switchboard/shared/contract/resources";
import { ApiError } from "../../lib/api.ts";
import { useApp, useSession } from "../../lib/context.ts";
import { useAction } from "../../lib/hooks.ts";
import { changeDraft, newIdempotencyKey, readDraft } from "./drafts.ts";

const uploads = new WeakMap<File, string>();

/** A refusal is kept under its key, so sending again after one needs a new key. */
const isFinal = ({ status, error }: ApiError) =>
  status >= 400 && status < 500 && status !== 401 && status !== 429 && error.type !== "idempotency_conflict";

/** Sends a conversation's draft, which is cleared only once the gate has accepted it. */
export function useSend({ id, channel }: Conversation, onSent: (message: Message) => void) {
  const { v1 } = useApp();
  const { csrf_token = "" } = useSession();

  async function upload(file: File): Promise<string> {
    const form = new FormData();
    form.set("channel", channel);
    form.set("file", file);
    const fileId = uploads.get(file) ?? (await v1.post<StoredFile>("/files", form)).id;
    uploads.set(file, fileId);
    return fileId;
  }

  /** Someone who has opted out gets only a reply that names their message. They may have done so since the page was read. */
  async function messageToAnswer(): Promise<string | undefined> {
    const current = await v1.get<Conversation>(`/conversations/${id}`).catch(() => undefined);
    if (!current?.opted_out_at) return undefined;
    const { data } = await v1.get<{ data: Message[] }>(`/conversations/${id}/messages?limit=100`);
    return data.find(({ direction }) => direction === "in")?.id;
  }

  async function post(key: string, body: string): Promise<Message> {
    const headers = { "content-type": "application/json", "dashboard-token": csrf_token, "idempotency-key": key };
    const response = await fetch(v1.url(`/conversations/${id}/messages`), { method: "POST", headers, body }).catch(
      () => undefined,
    );
    const answer = await response?.json().catch(() => undefined);
    if (response?.ok && answer) return answer;
    if (response && answer?.error) throw new ApiError(response.status, answer.error);
    throw new ApiError(0, { message: "No answer came from the server.", hint: "Send it again: it cannot go twice." });
  }

  return useAction(async () => {
    const { text, file, replyTo, attempt } = readDraft(id);
    const words = text.trim();
    if (!words && !file) return;
    const content = file ? { type: "media", file_id: await upload(file), caption: words || undefined } : words;
    const if_latest = replyTo ? undefined : await messageToAnswer();
    const body = JSON.stringify({ content, reply_to: replyTo, if_latest, fallback: "auto", author: "human" });
    const key = attempt?.body === body ? attempt.key : newIdempotencyKey();
    changeDraft(id, { attempt: { key, body } });
    const message = await post(key, body).catch((error: ApiError) => {
      if (isFinal(error)) changeDraft(id, { attempt: undefined });
      throw error;
    });
    // What was typed or attached meanwhile stays.
    const now = readDraft(id);
    changeDraft(id, {
      text: now.text.startsWith(text) ? now.text.slice(text.length) : now.text,
      file: now.file === file ? undefined : now.file,
      replyTo: now.replyTo === replyTo ? undefined : now.replyTo,
      attempt: undefined,
    });
    onSent(message);
  });
}
