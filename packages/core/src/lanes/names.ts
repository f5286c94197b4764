import type { Id } from "@switchboard/shared/contract/ids";

export type LaneKind = "send" | "webhook" | "inbound";

/** A queue whose items are handled one at a time, in order. */
export interface Lane {
  name: string;
  kind: LaneKind;
  /** Apps take turns. Empty for work that belongs to no app. */
  app_id: Id<"app"> | "";
  /** What the lane's calls go to. Calls in flight are capped per target. */
  target: string;
  /** In a new lane's announcement: the token under which it is reserved. */
  reservation?: string | null;
}

/** A message whose `once` buttons were tapped, the channel's id of the part that has them, and when to stop trying. */
export interface AnsweredButtons {
  answered: Id<"msg">;
  on: string;
  until: number;
}

/** What the service itself tells a person: words, or that their messages up to this one of the channel's are read. */
type Notice = { recipient: string; thread?: string | null; topic?: string | null } & (
  | { text: string }
  | { read: string }
  | AnsweredButtons
);

/** `dueAt` is when a scheduled message began to wait, and `pacedAt` when it was given its share of the sender's rate. */
export type SendItem = { message: Id<"msg">; dueAt?: number; pacedAt?: number } | { notice: Notice; sender: Id<"snd"> };

/** `chat` is a conversation's id or, for a person who has none, their address. */
export function sendLane(app: Lane["app_id"], sender: Id<"snd">, chat: string): Lane {
  const name = app ? chat : `${sender}/${chat}`;
  return { name, kind: "send", app_id: app, target: `${sender}/${app}` };
}

export function webhookLane(app: Id<"app">, endpoint: Id<"we">, conversation: Id<"conv"> | undefined): Lane {
  return { name: `${conversation ?? ""}/${endpoint}`, kind: "webhook", app_id: app, target: endpoint };
}

export const inboundLaneName = (conversation: string) => `${conversation}/in`;

/** What a person sent, waiting for a download of its own or for one before it. */
export function inboundLane(app: Id<"app">, sender: Id<"snd">, conversation: Id<"conv">): Lane {
  return { name: inboundLaneName(conversation), kind: "inbound", app_id: app, target: `${sender}/${app}` };
}
