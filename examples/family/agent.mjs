// A family's assistant in a Telegram group. Anyone may ask it to buy something, and only a parent may approve.
// SWITCHBOARD_KEY=fk_live_… BOT_TOKEN=… PARENTS=ada,ben node examples/family/agent.mjs
import { Switchboard, turnStream } from "@switchboard/client";

const { SWITCHBOARD_KEY, BOT_TOKEN, PARENTS } = process.env;
if (!SWITCHBOARD_KEY || !BOT_TOKEN || !PARENTS) {
  console.error("Set SWITCHBOARD_KEY to a live key, BOT_TOKEN to a bot's token, and PARENTS to Telegram usernames.");
  process.exit(1);
}
const parentNames = PARENTS.toLowerCase().match(/\w+/g) ?? [];
const sb = new Switchboard({ key: SWITCHBOARD_KEY });

/** People's own words must not become markdown. */
const plain = (text) => text.replace(/[[\]*_`~<>|\\]/g, "");
const mention = ({ id, display_name = "you" }) => `[${plain(display_name)}](contact:${id})`;

async function askParents(conversation, item) {
  const parents = [];
  for await (const member of sb.conversations.participants(conversation.id)) {
    if (parentNames.includes(member.address.username?.toLowerCase() ?? "")) parents.push(member);
  }
  if (parents.length === 0) return "I have not met a parent here yet. Ask one to say hello to me.";
  // The buttons carry all that their answer needs, so an approval outlasts a restart.
  const buttons = [
    { id: `yes ${item}`, label: "Approve" },
    { id: `no ${item}`, label: "Decline" },
  ];
  const text = `${parents.map(mention).join(" or ")}, may I buy ${plain(item)}?`;
  return { type: "buttons", text, format: "markdown", buttons, once: true, for: parents.map(({ id }) => id) };
}

/** A turn is one writer's, so two people who ask at once each get their answer. */
async function answer({ conversation, from, messages, text, say }) {
  if (!from) return "Add me to your family's group.";
  const decisions = messages.flatMap(({ content }) => (content.type === "button_reply" ? content.button_id : []));
  const told = decisions
    .map(
      (id) => `${mention(from)} ${id.startsWith("yes") ? "approved" : "declined"} ${plain(id.replace(/^\w+ /, ""))}.`,
    )
    .join("\n");
  const item = /\bbuy(?:@\w+)?\s+(.{1,100})/i.exec(text)?.[1];
  if (!item) return told || `Hello, ${mention(from)}. Write "/buy milk", and I will ask a parent.`;
  if (told) await say(told);
  return askParents(conversation, item);
}

const bot = await sb.senders.connect({ channel: "telegram", bot_token: BOT_TOKEN });
await sb.senders.update(bot.id, { groups: "addressed", wake_words: ["Jeeves"] });
const turns = turnStream(sb, answer, { mergeWindowMs: 300 });
await turns.ready;
console.log(`Add @${bot.address.username} to a group, and write "/buy milk".`);
await turns.done;
