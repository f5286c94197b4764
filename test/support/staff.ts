import { ownerWithApp } from "./owner.ts";

/** An owner's app with a bot and a person who has written, and a way to open its live pages. */
export async function ownedLiveChat(cluster, dashboard, name = undefined) {
  const owner = await ownerWithApp(cluster, "Shop");
  const { app, bot, sender } = await cluster.liveApp(owner);
  const person = cluster.person(bot.username);
  await person.say("Hello", { name });
  const { conversation } = await app.nextEvent("message.received");
  const open = (page, options = {}) => dashboard.open(owner.person, `${owner.path}/live/${page}`, options);
  return { owner, app, bot, sender, person, open, conversation: conversation.id, contact: conversation.contact };
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const inboxOf = (page) => page.getByRole("region", { name: "Inbox" });
export const bubblesOf = (page) => page.getByRole("log").locator(".chat-bubble");
