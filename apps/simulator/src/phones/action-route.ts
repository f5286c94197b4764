import type { FastifyInstance } from "fastify";
import type * as v from "valibot";
import type { Upload } from "../files/store.ts";
import { withBody } from "../http/multipart.ts";
import { RequestError } from "../http/request-error.ts";
import { actionFields, cards, files, isFile, MAX_FILE_BYTES, soleAction } from "../script/action-fields.ts";
import { onlyTrue, readBody } from "../script/input.ts";
import { personFile } from "../script/person-content.ts";
import { MAX_JSON_BYTES, splitBody } from "../script/person-routes.ts";
import type { Content } from "../world/model.ts";
import type { World } from "../world/world.ts";
import { PhoneChat, type PhoneMessage } from "./chat.ts";
import { chosenChat } from "./chat-routes.ts";
import type { Vendor } from "./vendor.ts";
import { phoneMessageView } from "./views.ts";

const { text, reaction, name, reply_to, message, caption } = actionFields;
const sharedActions = {
  text,
  reaction,
  read: onlyTrue,
  ...files,
  location: cards.location,
  contact: cards.contact,
};
const sharedFields = { ...sharedActions, name, reply_to, message, caption };

type Body<Entries extends v.ObjectEntries> = v.InferOutput<v.ObjectSchema<Entries, undefined>>;

export interface PersonAction<Sender, Own extends v.ObjectEntries> {
  sender: Sender;
  /** The person's own chat, and the one in which they act. */
  person: PhoneChat;
  chat: PhoneChat;
  /** The name of the one action in the body. */
  action: string;
  body: Body<typeof sharedFields> & Body<Own>;
  /** What `text`, a file, `location` or `contact` makes, with its `reply_to`. A file is stored by this call. */
  content(): Promise<Content>;
  /** The message that `message` names, by default the sender's newest. */
  target(): PhoneMessage;
}

interface Acting<Sender, Own extends v.ObjectEntries> {
  /** The vendor's own fields, and which of them are actions. */
  fields: Own;
  actions: (keyof Own & string)[];
  /** The address of the group that the body names, if any. */
  groupOf?(body: Body<Own>, sender: Sender): string | undefined;
  /** A message is answered as the person sees it, with 201 unless it was edited; anything else as it is. */
  act(action: PersonAction<Sender, Own>): Promise<PhoneMessage | object>;
}

/** What a person does on their phone. */
export function addPhoneActionRoute<Sender extends { id: string }, Own extends v.ObjectEntries>(
  app: FastifyInstance,
  world: World,
  vendor: Vendor<Sender>,
  { fields, actions, act, groupOf }: Acting<Sender, Own>,
): void {
  app.post(`/${vendor.noun}s/:id/people/:address/messages`, { bodyLimit: MAX_JSON_BYTES }, (request, reply) =>
    withBody(world, request, MAX_FILE_BYTES, async (raw) => {
      const { sender, chat: person } = chosenChat(world, vendor, request.params);
      const { json, upload } = splitBody(raw);
      const body = readBody({ ...sharedFields, ...fields }, json) as Body<typeof sharedFields> & Body<Own>;
      const group = groupOf?.(body, sender);
      const chat = group ? new PhoneChat(world, sender.id, group) : person;
      const action = chosenAction(body, [...Object.keys(sharedActions), ...actions]);
      if (body.reply_to !== undefined && !chat.message(body.reply_to)) {
        throw new RequestError(400, '"reply_to" must be the id of a message in this chat.');
      }
      if (body.name !== undefined) person.rename(body.name);
      const content = async () => ({ ...(await newContent(world, action, body, upload)), reply_to: body.reply_to });
      const result = await act({
        sender,
        person,
        chat,
        action,
        body,
        content,
        target: () => target(chat, body.message),
      });
      if (!isMessage(result)) return result;
      reply.code(action === "edit" ? 200 : 201);
      return phoneMessageView(result, request.host);
    }),
  );
}

const isMessage = (result: object): result is PhoneMessage => "vendor_id" in result && "from" in result;

function chosenAction(body: object, names: string[]): string {
  const action = soleAction(body, names);
  if ("caption" in body && !isFile(action) && action !== "edit") {
    throw new RequestError(400, `"caption" does not go with "${action}".`);
  }
  return action;
}

function target(chat: PhoneChat, id: number | undefined): PhoneMessage {
  const found = id === undefined ? chat.messages().findLast((each) => each.from === "bot") : chat.message(id);
  if (!found) throw new RequestError(400, "There is no such message in this chat.");
  return found;
}

/** The person's own message that `edit` or `unsend` names. */
export function ownMessage(
  { chat, body }: { chat: PhoneChat; body: { edit?: number; unsend?: number } },
  field: "edit" | "unsend",
): PhoneMessage {
  const message = chat.message(body[field]);
  if (message?.from === "person") return message;
  throw new RequestError(400, `"${field}" must be the id of a message that this person sent.`);
}

async function newContent(
  world: World,
  action: string,
  body: Body<typeof sharedFields>,
  upload?: Upload,
): Promise<Content> {
  if (action === "location" || action === "contact") return { card: { [action]: body[action] ?? {} } };
  if (isFile(action)) {
    const file = await personFile(world.store, action, body[action] ?? {}, upload);
    return { text: body.caption?.trim() || undefined, file };
  }
  if (!body.text?.trim()) throw new RequestError(400, '"text" must not be blank.');
  return { text: body.text.trim() };
}
