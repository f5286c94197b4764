import type { InboundMessage } from "@switchboard/channels/inbound";

const CODE = /^[a-z]{2,20}-[a-z]{2,20}-\d{1,10}$/;
/** Grouped as issued, which shows where it ends even when a number follows. */
const GROUPED_INVITE = /invite((?:[\s\p{Pd}−]+\d{6}){4})(?!\d)/u;
const MAX_JOIN_LENGTH = 200;

const evenOut = (text: string) =>
  text
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .trim()
    .toLowerCase()
    .replaceAll("ı", "i")
    .replaceAll("i̇", "i");

/** The join code in a message, read as phones type it: any case, stray spaces, smart dashes, a full stop. */
export function readJoinCode({ content, linkPayload }: InboundMessage): string | undefined {
  const text = linkPayload ? `join ${linkPayload}` : content.type === "text" ? content.text : "";
  if (text.length > MAX_JOIN_LENGTH) return undefined;
  const code = /^\/?join\s+(.+?)[\s.!。]*$/s
    .exec(evenOut(text))?.[1]
    ?.replace(/\s*[\p{Pd}−]\s*/gu, "-")
    .replace(/^(\w+)[ -]+(\w+)[ -]+(\d{6})$/, "$1-$2-$3");
  return code && CODE.test(code) ? code : undefined;
}

/** The digits of an invite's code: a whole one among a few other words, or a mistyped one that stands alone. */
export function readInviteCode({ content }: InboundMessage): string | undefined {
  if (content.type !== "text" || content.text.length > MAX_JOIN_LENGTH) return undefined;
  const even = evenOut(content.text);
  const grouped = GROUPED_INVITE.exec(even)?.[1];
  if (grouped) return grouped.replace(/\D/g, "");
  const text = even.replace(/[\s\p{Pd}−]/gu, "");
  return (/invite(\d{24})(?!\d)/.exec(text) ?? /^\/?(?:join|start)invite(\d{12,})[.!。]*$/.exec(text))?.[1];
}

/** Whether this could be one of ours, mistyped. "join follow-up-2" from someone who has joined is just a message. */
export const looksIssued = (code: string) => /-\d{5,7}$/.test(code);

/** What the service says to people on its own behalf. */
export const notices = {
  joined: (app: string) => `You're connected to ${app}. Say hello!`,
  joinedWithoutRoom: (app: string) =>
    `You're connected to ${app}, but its sandbox allowance has no room for another contact, so it can't answer you.`,
  joinedUncovered: (app: string) =>
    `You're connected to ${app}, but its sandbox allowance does not cover this channel, so it can't answer you here.`,
  alreadyJoined: (app: string) => `You're already connected to ${app}.`,
  expiredApp: (app: string) => `The sandbox of ${app} has expired. It can be joined again once its maker claims it.`,
  unknownCode: "No app has that join code. Check it and send it again.",
  unknownInvite: "That invite isn't valid. Check the link, or ask for a new one.",
  usedInvite: "That invite has already been used.",
  expiredInvite: "That invite has expired. Ask for a new one.",
  invitedOnly: "This chat is by invitation only. If you have an invite link, open it to begin.",
  stranger: 'This is a sandbox for testing agents. To reach one, send "join" followed by its join code.',
};
