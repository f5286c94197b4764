import type { ActionOutcome, Channel, Chat, SendOutcome } from "../channel.ts";
import type { Upload } from "../multipart.ts";
import { maybeIdOf } from "../untrusted.ts";
import { readCredentials } from "./credentials.ts";
import { toActionOutcome, toSendOutcome } from "./failures.ts";
import { FOREIGN_ANSWER, type GraphApi } from "./graph-api.ts";
import { addressee, phoneOf } from "./people.ts";

const CALL_TIMEOUT_MS = 20_000;
/** An upload gets more, as if the line carried this many bytes in a millisecond. */
const SLOWEST_UPLOAD = 200;

interface Sent {
  contacts?: { wa_id?: string }[];
  messages?: { id?: string }[];
}

export function createOutbound(api: GraphApi): Pick<Channel, "send" | "showTyping" | "markRead"> {
  function post<T>({ credentials, mayWrite }: Chat, fields: object, signal: AbortSignal, upload?: Upload) {
    const number = readCredentials(credentials);
    return api.call<T>(number, {
      path: [number.phone_number_id, upload ? "media" : "messages"],
      body: { messaging_product: "whatsapp", ...fields },
      timeoutMs: CALL_TIMEOUT_MS + (upload?.size_bytes ?? 0) / SLOWEST_UPLOAD,
      upload,
      signal,
      mayWrite,
    });
  }

  /** The person sees nothing of an upload, so one whose answer was lost can be repeated. */
  async function store(chat: Chat, upload: Upload, signal: AbortSignal): Promise<string | SendOutcome> {
    // Meta takes Ogg only when its type names the codec.
    const type = upload.mime_type === "audio/ogg" ? "audio/ogg; codecs=opus" : upload.mime_type;
    const answer = await post<{ id?: string }>(chat, { type }, signal, { ...upload, mime_type: type });
    if (answer.kind !== "ok") return toActionOutcome(answer);
    return maybeIdOf(answer.result.id) ?? toActionOutcome(FOREIGN_ANSWER);
  }

  async function markRead(chat: Chat, message_id: string, signal: AbortSignal, more = {}): Promise<ActionOutcome> {
    const answer = await post(chat, { status: "read", message_id, ...more }, signal);
    return answer.kind === "ok" ? { kind: "done" } : toActionOutcome(answer);
  }

  return {
    async send(chat, { part: { method: type, fields, file }, ref, replyTo, bytes }, signal) {
      const media = file && bytes && (await store(chat, { ...file, bytes }, signal));
      if (typeof media === "object") return media;

      const { quoted = replyTo, ...content } = fields;
      const message = {
        recipient_type: "individual",
        ...addressee(chat.replyAddress ?? chat.recipient),
        type,
        [type]: { ...content, id: media },
        context: quoted && type !== "reaction" ? { message_id: quoted } : undefined,
        biz_opaque_callback_data: ref,
      };
      const answer = await post<Sent>(chat, message, signal);
      // Setting a reaction twice is harmless, so a lost answer is retried rather than unknown.
      if (answer.kind !== "ok") return type === "reaction" ? toActionOutcome(answer) : toSendOutcome(answer);
      const channelMessageId = maybeIdOf(answer.result.messages?.[0]?.id);
      if (!channelMessageId) return toSendOutcome(FOREIGN_ANSWER);
      return { kind: "accepted", channelMessageId, alias: phoneOf(answer.result.contacts?.[0]?.wa_id) };
    },

    markRead: (chat, latest, signal) => markRead(chat, latest, signal),

    // WhatsApp shows typing only as an answer to a message, which it also marks as read.
    showTyping: async (chat, latest, signal) =>
      latest ? markRead(chat, latest, signal, { typing_indicator: { type: "text" } }) : { kind: "done" },
  };
}
