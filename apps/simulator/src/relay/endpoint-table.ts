import type { Answer, Call } from "./call.ts";
import { type Download, download } from "./endpoints/download.ts";
import { edit, react, readChat, startTyping, unsend } from "./endpoints/interact.ts";
import { findChat, findMessage, queryMessages } from "./endpoints/query.ts";
import { newChat, sendAttachment, sendMultipart, sendText } from "./endpoints/send.ts";
import { addWebhook, deleteWebhook, listWebhooks, ping, serverInfo } from "./endpoints/server.ts";

export interface Endpoint {
  verb: "GET" | "POST" | "DELETE";
  path: string;
  /** What faults and the call record name it. */
  method: string;
  run(call: Call): Answer | Download | Promise<Answer>;
}

export const ENDPOINTS: Endpoint[] = [
  { verb: "GET", path: "ping", method: "ping", run: ping },
  { verb: "GET", path: "server/info", method: "server/info", run: serverInfo },
  { verb: "POST", path: "message/text", method: "message/text", run: sendText },
  { verb: "POST", path: "message/attachment", method: "message/attachment", run: sendAttachment },
  { verb: "POST", path: "message/multipart", method: "message/multipart", run: sendMultipart },
  { verb: "POST", path: "message/react", method: "message/react", run: react },
  { verb: "POST", path: "message/:guid/edit", method: "message/edit", run: edit },
  { verb: "POST", path: "message/:guid/unsend", method: "message/unsend", run: unsend },
  { verb: "POST", path: "message/query", method: "message/query", run: queryMessages },
  { verb: "GET", path: "message/:guid", method: "message/get", run: findMessage },
  { verb: "GET", path: "chat/:guid", method: "chat/get", run: findChat },
  { verb: "POST", path: "chat/new", method: "chat/new", run: newChat },
  { verb: "POST", path: "chat/:guid/typing", method: "chat/typing", run: startTyping },
  // Meant to stop typing, but 1.9.9 starts it.
  { verb: "DELETE", path: "chat/:guid/typing", method: "chat/typing/delete", run: startTyping },
  { verb: "POST", path: "chat/:guid/read", method: "chat/read", run: readChat },
  { verb: "GET", path: "attachment/:guid/download", method: "download", run: download },
  { verb: "POST", path: "webhook", method: "webhook", run: addWebhook },
  { verb: "GET", path: "webhook", method: "webhook/list", run: listWebhooks },
  { verb: "DELETE", path: "webhook/:guid", method: "webhook/delete", run: deleteWebhook },
];
