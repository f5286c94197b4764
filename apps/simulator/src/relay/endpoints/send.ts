import * as v from "valibot";
import { postedFile } from "../../phones/uploads.ts";
import type { ChatFile } from "../../world/model.ts";
import { type Answer, type Call, numeric, optionalText, readCall, required } from "../call.ts";
import { newGuid } from "../database.ts";
import { badRequest, SEND_FAILED, sendError } from "../errors.ts";
import { send, sendFields, stripAddress } from "../sending.ts";
import { chatShape, messageShape } from "../shapes.ts";

export async function sendText(call: Call): Promise<Answer> {
  const asked = readCall({ ...sendFields, chatGuid: required, message: required }, call);
  const row = await send(call, asked, { text: asked.message });
  const data = messageShape(call.mac, row);
  if (row.error !== 0) throw sendError(SEND_FAILED, data);
  return { message: "Message sent!", data: { ...data, tempGuid: asked.tempGuid || undefined } };
}

const run = v.object({ partIndex: numeric, text: required, mention: optionalText });

export async function sendMultipart(call: Call): Promise<Answer> {
  const asked = readCall({ ...sendFields, chatGuid: required, parts: v.pipe(v.array(run), v.nonEmpty()) }, call);
  const mentions = asked.parts.flatMap(({ mention }) => mention || []);
  const row = await send(
    call,
    { ...asked, method: "private-api" },
    { text: asked.parts.map(({ text }) => text).join("") },
    { mentions },
  );
  const data = messageShape(call.mac, row);
  if (row.error !== 0) throw sendError(SEND_FAILED, data);
  return { message: "Message sent!", data };
}

export async function sendAttachment(call: Call): Promise<Answer> {
  const { mac, upload } = call;
  const asked = readCall(
    { ...sendFields, chatGuid: required, name: required, isAudioMessage: v.optional(v.unknown()) },
    call,
  );
  if (!upload?.size) throw badRequest("Attachment not provided or was empty!");
  // The real relay would write wherever the name leads.
  if (asked.name.includes("/")) throw badRequest("The simulator takes only a bare filename as the name.");
  const isAudioMessage =
    asked.isAudioMessage === "true" && asked.method === "private-api" && asked.name.endsWith(".mp3");
  const posted = await postedFile(mac.world, upload, asked.name);
  const file: ChatFile = isAudioMessage ? { ...posted, kind: "voice" } : posted;
  const attachment = {
    guid: newGuid(),
    fileId: file.id,
    mimeType: file.mime_type,
    transferName: asked.name,
    totalBytes: file.size,
  };
  const row = await send(call, asked, { file }, { isAudioMessage, attachments: [attachment] });
  return { message: "Attachment sent!", data: messageShape(mac, row) };
}

const newChatFields = {
  ...sendFields,
  addresses: v.pipe(v.array(required), v.nonEmpty()),
  message: required,
  service: v.nullish(v.picklist(["iMessage", "SMS"]), "iMessage"),
};

export async function newChat(call: Call): Promise<Answer> {
  const { mac } = call;
  const asked = readCall(newChatFields, call);
  const [address = "", ...others] = asked.addresses.map(stripAddress);
  if (asked.method === "private-api" || others.length > 0) mac.requirePrivateApi();
  if (others.length > 0) throw badRequest("The simulator does not support making groups.");
  if (asked.method === "private-api") mac.openChat(address, asked.service);
  const chatGuid = mac.chatGuid(address, asked.service);
  const row = await send(call, { ...asked, chatGuid, tempGuid: asked.tempGuid || newGuid() }, { text: asked.message });
  const sent = { ...messageShape(mac, row), tempGuid: asked.tempGuid || undefined };
  if (row.error !== 0) throw sendError(SEND_FAILED, sent);
  const participants = [{ address, service: asked.service }];
  return { message: "Successfully created chat!", data: { ...chatShape(row.chat), participants, messages: [sent] } };
}
