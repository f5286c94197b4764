import type { StoredFile } from "@switchboard/shared/contract/files";
import type { Conversation, Message } from "@switchboard/shared/contract/resources";
import { useState } from "preact/hooks";
import { type ApiError, type Page, request } from "../../lib/api.ts";
import { useApp } from "../../lib/context.ts";
import type { Action } from "../../lib/hooks.ts";
import { refresh } from "../../lib/queries.ts";
import { changeDraft, EMPTY_REPLY, type Reply, readDraft } from "./drafts.ts";

const uploads = new WeakMap<File, string>();

/** A refusal is kept under its key, so sending again after one needs a new key. */
const isFinal = ({ status, error }: ApiError) =>
  status >= 400 && status < 500 && status !== 401 && status !== 429 && error.type !== "idempotency_conflict";

/** Not `randomUUID`, which a page served over plain http does not have. */
const newIdempotencyKey = () => `dashboard-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;

/** The conversations whose outbox is being sent. That goes on when their chat is closed. */
const sending = new Set<string>();

/** Moves what is in the reply box to the outbox, whose replies go one after another. A failure stops them, and loses none. */
export function useSend({ id, channel }: Conversation, onSent: () => void): Action {
  const { v1 } = useApp();
  const [error, setError] = useState<Error>();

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
    const { data } = await v1.get<Page<Message>>(`/conversations/${id}/messages?limit=100`);
    return data.find(({ direction }) => direction === "in")?.id;
  }

  const changeFirst = (change: Partial<Reply>) =>
    changeDraft(id, {
      outbox: readDraft(id).outbox.map((reply, index) => (index === 0 ? { ...reply, ...change } : reply)),
    });

  async function send({ text, file, replyTo, attempt }: Reply) {
    const words = text.trim();
    if (!words && !file) return;
    const content = file ? { type: "media", file_id: await upload(file), caption: words || undefined } : words;
    const if_latest = replyTo ? undefined : await messageToAnswer();
    const body = { content, reply_to: replyTo, if_latest, fallback: "auto", author: "human" };
    const key = attempt?.body === JSON.stringify(body) ? attempt.key : newIdempotencyKey();
    changeFirst({ attempt: { key, body: JSON.stringify(body) } });
    await request("POST", v1.url(`/conversations/${id}/messages`), { body, headers: { "idempotency-key": key } }).catch(
      (error: ApiError) => {
        if (isFinal(error)) changeFirst({ attempt: undefined });
        throw error.error.type
          ? error
          : new Error("No answer came from the server. Send it again: it cannot go twice.");
      },
    );
  }

  async function run() {
    const { outbox, ...typed } = readDraft(id);
    if (typed.text.trim() || typed.file) changeDraft(id, { ...EMPTY_REPLY, outbox: [...outbox, typed] });
    if (sending.has(id)) return;
    sending.add(id);
    setError(undefined);
    try {
      for (let [reply] = readDraft(id).outbox; reply; [reply] = readDraft(id).outbox) {
        await send(reply);
        changeDraft(id, { outbox: readDraft(id).outbox.slice(1) });
        onSent();
        void refresh();
      }
    } catch (error) {
      setError(error as Error);
      const { text, file, outbox } = readDraft(id);
      // A lone reply goes back into an empty box, where it can be changed.
      if (outbox.length === 1 && !text && !file) changeDraft(id, { ...outbox[0], outbox: [] });
    } finally {
      sending.delete(id);
    }
  }

  return { run, error, busy: sending.has(id) };
}
