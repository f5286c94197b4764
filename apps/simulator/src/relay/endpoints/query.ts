import * as v from "valibot";
import { type Answer, type Call, numeric, optionalText, readCall, required } from "../call.ts";
import { RelayError } from "../errors.ts";
import { GROUP } from "../model.ts";
import { chatShape, type Joins, messageShape } from "../shapes.ts";
import { parseWhere } from "../where.ts";

const joined = v.pipe(
  v.nullish(v.union([v.string(), v.array(v.string())]), []),
  v.transform((given): Joins => {
    const names = [given].flat().flatMap((each) => each.split(",").map((name) => name.trim().toLowerCase()));
    return {
      chats: names.some((name) => /^chats?(\.participants)?$/.test(name)),
      attributedBody: names.some((name) => /^attributed-?body$/.test(name)),
      attachments: names.some((name) => /^attachments?$/.test(name)),
    };
  }),
);

const queryFields = {
  with: joined,
  where: v.nullish(v.array(v.object({ statement: required, args: v.nullish(v.record(v.string(), v.unknown())) })), []),
  sort: v.nullish(v.picklist(["ASC", "DESC"]), "DESC"),
  offset: v.nullish(v.pipe(numeric, v.minValue(0)), 0),
  limit: v.nullish(v.pipe(numeric, v.minValue(1), v.maxValue(1000)), 100),
  chatGuid: optionalText,
  after: v.nullish(v.pipe(numeric, v.minValue(0)), 0),
  before: v.nullish(v.pipe(numeric, v.minValue(1)), Number.MAX_SAFE_INTEGER),
};

export function queryMessages(call: Call): Answer {
  const { mac } = call;
  const { with: joins, where, sort, offset, limit, chatGuid, after, before } = readCall(queryFields, call);
  // The statements are joined without brackets, and share one set of names.
  const args = Object.assign({}, ...where.map((each) => each.args));
  const matches = where.length > 0 ? parseWhere(where.map((each) => each.statement).join(" AND "), args) : () => true;
  const rows = mac.rows
    .all()
    .filter((row) => (!joins.chats && !chatGuid) || mac.hasPassed(row.linkedAtMs))
    .filter((row) => !chatGuid || row.chat.guid === chatGuid)
    .filter((row) => row.dateCreated >= after && row.dateCreated <= before && matches(row))
    .sort((a, b) => a.dateCreated - b.dateCreated);
  if (sort === "DESC") rows.reverse();
  const shown = { ...joins, chats: joins.chats || chatGuid !== "" };
  const data = rows.slice(offset, offset + limit).map((row) => messageShape(mac, row, shown));
  const metadata = { offset, limit, total: rows.length, count: data.length };
  return { message: "Successfully fetched messages!", data, metadata };
}

export function findMessage(call: Call): Answer {
  const row = call.mac.rows.get(call.guid);
  if (!row) throw new RelayError(404, "Message does not exist!");
  return { message: "Success", data: messageShape(call.mac, row, readCall({ with: joined }, call).with) };
}

export function findChat({ mac, guid, fields }: Call): Answer {
  const chat = mac.chats.get(guid);
  if (!chat) throw new RelayError(404, "Chat does not exist!");
  const addresses = chat.address === GROUP ? mac.members.all() : [chat.address];
  const participants = String(fields.with).includes("participants")
    ? addresses.map((address) => ({ address, service: chat.service }))
    : [];
  return { message: "Success", data: { ...chatShape(chat), participants } };
}
