import * as v from "valibot";
import type { PersonAction } from "../phones/action-route.ts";
import { displayName, flag, messageId, oneOf, onlyTrue, wholeNumber } from "../script/input.ts";
import type { Line } from "./model.ts";

const ADDRESS = "must be a phone number like +15555550100 or an email address";

export const address = v.pipe(v.string(ADDRESS), v.regex(/^(\+\d{5,15}|[^\s@;/]+@[^\s@;/]+|group)$/, ADDRESS));

const milliseconds = v.optional(wholeNumber(0, 2 ** 31 - 3));

/** By the webhook that each fires. */
export const GROUP_CHANGES = {
  "participant-added": { itemType: 1, groupActionType: 0 },
  "participant-removed": { itemType: 1, groupActionType: 1 },
  "group-name-change": { itemType: 2, groupActionType: 0 },
  "participant-left": { itemType: 3, groupActionType: 0 },
};
const groupChanges = Object.keys(GROUP_CHANGES) as (keyof typeof GROUP_CHANGES)[];

export const lineActions = {
  typing: flag,
  edit: v.optional(messageId),
  unsend: v.optional(messageId),
  deliver: onlyTrue,
  error: v.optional(wholeNumber(1, 2 ** 31 - 1)),
  unreadable_rows: v.optional(wholeNumber(1, 1000)),
  group_change: v.optional(oneOf(groupChanges)),
};

export const lineFields = {
  ...lineActions,
  service: v.optional(v.picklist(["iMessage", "SMS", "RCS"], "must be iMessage, SMS or RCS")),
  group: flag,
  title: v.optional(displayName),
  mentions: v.optional(v.array(address, "must be a list of addresses")),
  from_operator: flag,
  link_preview: flag,
  sent_ago_ms: milliseconds,
  linked_after_ms: milliseconds,
  attachments_after_ms: milliseconds,
  attachments_update: flag,
  on_disk_after_ms: milliseconds,
};

export type LineAction = PersonAction<Line, typeof lineFields>;
