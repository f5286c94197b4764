import { SAMPLES } from "../files/samples.ts";
import type { ChatFile, Content } from "../world/model.ts";
import type { World } from "../world/world.ts";
import { newGuid } from "./database.ts";
import type { Attachment } from "./model.ts";
import type { LineAction } from "./person-fields.ts";

const DEFAULT_NAMES: Partial<Record<ChatFile["kind"], string>> = { photo: "IMG_0001", voice: "Audio Message" };

/** Messages carries a file, a location and a contact alike: as an attachment. */
export async function attachmentOf(world: World, { file }: Content, body: LineAction["body"]) {
  const { location, contact, voice } = body;
  if (location) {
    const point = `${location.latitude}\\,${location.longitude}`;
    const card = vCard("FN:Current Location", `item1.URL;type=pref:http://maps.apple.com/?ll=${point}&q=${point}`);
    return stored(world, card, "text/x-vlocation", "CL.loc.vcf");
  }
  if (contact) {
    const name = [contact.first_name, contact.last_name].filter(Boolean).join(" ");
    const card = vCard(`FN:${name.replace(/[\\,;]/g, "\\$&")}`, `TEL;type=CELL;type=pref:${contact.phone_number}`);
    return stored(world, card, "text/vcard", `${name}.vcf`);
  }
  if (!file) return undefined;
  // A phone records CAF, so that is what the sample stands for.
  const isRecording = voice !== undefined && voice.mime_type === undefined && file.size === SAMPLES.voice.bytes.length;
  const mimeType = isRecording ? "audio/x-caf" : file.mime_type;
  const transferName = file.filename ?? `${DEFAULT_NAMES[file.kind] ?? file.kind}.${mimeType.split(/[/-]/).at(-1)}`;
  const isSticker = file.kind === "sticker";
  return { guid: newGuid(), fileId: file.id, mimeType, transferName, totalBytes: file.size, isSticker };
}

/** The picture in a link's balloon, which the person did not send. */
export async function previewAttachment(world: World): Promise<Attachment> {
  const preview = await stored(world, SAMPLES.photo.bytes, null, `${newGuid()}.pluginPayloadAttachment`);
  return { ...preview, hideAttachment: true };
}

function vCard(...lines: string[]): Buffer {
  return Buffer.from(["BEGIN:VCARD", "VERSION:3.0", ...lines, "END:VCARD", ""].join("\r\n"));
}

async function stored(world: World, bytes: Buffer, mimeType: string | null, transferName: string): Promise<Attachment> {
  const { id, size } = await world.store.write([bytes]);
  world.commit({ type: "file", file: { id, kind: "document", mime_type: "application/octet-stream", size } });
  return { guid: newGuid(), fileId: id, mimeType, transferName, totalBytes: size };
}
