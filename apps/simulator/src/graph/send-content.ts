import { GraphError } from "./errors.ts";
import type { Graph } from "./graph.ts";
import { findMedia } from "./media.ts";
import { type MediaType, suits } from "./media-rules.ts";
import type { BusinessNumber, Shown } from "./model.ts";
import type { Interactive, Send } from "./send-schema.ts";
import { fillTemplate } from "./template-use.ts";

interface Attachment {
  id?: string;
  link?: string;
  caption?: string;
  filename?: string;
  voice?: boolean;
}

/** `failsWith` is the code of a fault that Meta reports only after it has answered 200. */
type Outcome = Shown & { failsWith?: number };

export async function contentOf(graph: Graph, number: BusinessNumber, send: Send): Promise<Outcome> {
  const attach = (type: MediaType, given: Attachment) => attachment(graph, number, type, given);
  switch (send.type) {
    case "text":
      return { raw: send.text.body };
    case "interactive":
      return choices(send.interactive);
    case "template":
      return fillTemplate(graph.templates(number).all(), send.template);
    case "image":
      return attach(send.type, send.image);
    case "video":
      return attach(send.type, send.video);
    case "audio":
      return attach(send.type, send.audio);
    case "document":
      return attach(send.type, send.document);
    case "sticker":
      return attach(send.type, send.sticker);
    case "reaction":
      return {};
  }
}

function choices(interactive: Interactive): Shown {
  const raw = [interactive.header?.text, interactive.body.text, interactive.footer?.text].filter(Boolean).join("\n\n");
  const toButton = ({ id, title }: { id: string; title: string }) => ({ label: title, data: id });
  switch (interactive.type) {
    case "button":
      return { raw, tapAs: "button_reply", buttons: interactive.action.buttons.map(({ reply }) => toButton(reply)) };
    case "list":
      return {
        raw,
        tapAs: "list_reply",
        buttons: interactive.action.sections.flatMap(({ rows }) => rows.map(toButton)),
      };
    case "cta_url": {
      const { display_text: label, url } = interactive.action.parameters;
      return { raw, buttons: [{ label, url }] };
    }
  }
}

async function attachment(graph: Graph, number: BusinessNumber, type: MediaType, given: Attachment): Promise<Outcome> {
  if (given.link !== undefined) throw new GraphError(100, "The simulator fetches no links: upload the file instead.");
  if (given.id === undefined) throw new GraphError(100, `Either ${type}.id or ${type}.link is required.`);
  const media = findMedia(graph, given.id);
  if (media?.numberId !== number.id) throw new GraphError(100, `Param ${type}.id is not a valid media attachment id.`);
  const { file } = media;
  if (!(await suits(type, graph.world.store.path(file.id), file.mime_type, given.voice === true))) {
    return { failsWith: 131053 };
  }
  const kind = given.voice ? "voice" : type === "image" ? "photo" : type;
  return { raw: given.caption || undefined, file: { ...file, kind, filename: given.filename } };
}
