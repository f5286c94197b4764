import type { Conversation, Message } from "@switchboard/shared/contract/resources";
import { Paperclip, SendHorizontal, X } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useApp } from "../../lib/context.ts";
import { useKeys } from "../../lib/hooks.ts";
import { useGet } from "../../lib/queries.ts";
import { Button, bindValue, ErrorNote, Form, Link, Note } from "../../ui/index.ts";
import { previewOf, sizeOf } from "./describe.ts";
import { changeDraft, readDraft, watchDraft } from "./drafts.ts";
import { useSend } from "./use-send.ts";

interface Props {
  conversation: Conversation;
  onSent(): void;
}

export function ReplyBox({ conversation, onSent }: Props) {
  const { id } = conversation;
  const { v1, to } = useApp();
  const [draft, setDraft] = useState(() => readDraft(id));
  const box = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const send = useSend(conversation, onSent);
  const quoted = useGet<Message>(draft.replyTo && v1.url(`/messages/${draft.replyTo}`)).data;
  useKeys({ r: () => box.current?.focus() });

  useLayoutEffect(() => watchDraft(id, setDraft), [id]);
  useLayoutEffect(() => {
    if (draft.replyTo) box.current?.focus();
  }, [draft.replyTo]);

  function attach(file: File | undefined) {
    if (file) changeDraft(id, { file });
    if (picker.current) picker.current.value = "";
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Escape") box.current?.blur();
    // Enter also confirms an input method's word, and is a phone's only way to a new line.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
    event.preventDefault();
    void send.run();
  }

  return (
    <Form class="chat-reply" action={send}>
      {conversation.channel === "whatsapp" && !conversation.window_open_until && (
        <Note tone="warning">
          The 24-hour window is closed. Until this person writes again, WhatsApp takes only an{" "}
          <Link to={to("templates")}>approved template</Link>.
        </Note>
      )}
      <ErrorNote error={send.error} />
      {draft.outbox.map((reply, index) => (
        <Chip
          key={index}
          remove="Do not send this"
          onRemove={send.busy ? undefined : () => changeDraft(id, { outbox: draft.outbox.toSpliced(index, 1) })}
        >
          {`${send.busy ? "Sending" : "Not sent yet"}: ${reply.text || reply.file?.name}`}
        </Chip>
      ))}
      {draft.replyTo && (
        <Chip remove="Remove the quote" onRemove={() => changeDraft(id, { replyTo: undefined })}>
          {`Replying to: ${quoted ? previewOf(quoted.content) : "an earlier message"}`}
        </Chip>
      )}
      {draft.file && (
        <Chip remove="Remove the attachment" onRemove={() => changeDraft(id, { file: undefined })}>
          {`${draft.file.name} · ${sizeOf(draft.file.size)}`}
        </Chip>
      )}
      <div class="chat-reply-row">
        <input ref={picker} type="file" hidden onChange={(event) => attach(event.currentTarget.files?.[0])} />
        <Button variant="ghost" icon={Paperclip} aria-label="Attach a file" onClick={() => picker.current?.click()} />
        <textarea
          ref={box}
          rows={1}
          dir="auto"
          aria-label="Reply"
          placeholder={draft.file ? "Add a caption" : "Write a reply"}
          {...bindValue(draft.text, (text) => changeDraft(id, { text }))}
          onKeyDown={onKeyDown}
          onPaste={({ clipboardData }) => clipboardData?.getData("text") || attach(clipboardData?.files[0])}
        />
        <Button type="submit" variant="primary" icon={SendHorizontal} busy={send.busy}>
          Send
        </Button>
      </div>
    </Form>
  );
}

function Chip({ remove, onRemove, children }: { remove: string; onRemove?(): void; children: string }) {
  return (
    <div class="chat-chip">
      <span class="truncate">{children}</span>
      {onRemove && <Button variant="ghost" small icon={X} aria-label={remove} onClick={onRemove} />}
    </div>
  );
}
