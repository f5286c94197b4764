import { act, listBots, listPeople, readChat } from "./api.js";
import { onAttach } from "./attach.js";
import { showChat, showMessages } from "./chat-log.js";
import { clearDraft, onCompose } from "./composer.js";
import { forgetDeepLink, startCommand } from "./deep-link.js";
import { byId } from "./dom.js";
import { onMessageAction } from "./message-actions.js";
import { onSelectionChange, select } from "./selection.js";

const RECONNECT_MS = 1000;
const ACTIVITIES = {
  typing: "typing",
  upload: "sending a file",
  record: "recording",
  choose: "choosing a sticker",
  find: "finding a location",
};

let following = new AbortController();
/** A promise of the chosen bot and person, so that what is typed right after a switch goes to the new chat. */
let selection;
let lastAction = Promise.resolve();
let isBlocked = false;

/** Shows the chosen chat and keeps it up to date, until the next call. */
async function follow() {
  following.abort();
  following = new AbortController();
  const { signal } = following;
  selection = Promise.all([listBots(), listPeople()]).then(([bots, people]) => select(bots, people));
  try {
    const chat = await selection;
    signal.throwIfAborted();
    if (showChat(chat)) clearDraft();
    let version;
    do {
      const state = await readChat(chat, { version, signal });
      isBlocked = state.blocked;
      showSurroundings(chat, state);
      showMessages(state.data);
      version = state.version;
      // A browser allows six connections to a host, so tabs in the background must not hold one each.
    } while (!document.hidden);
  } catch {
    if (signal.aborted) return;
    byId("status").textContent = "Reconnecting…";
    byId("activity").textContent = "";
    setTimeout(() => signal.aborted || follow(), RECONNECT_MS);
  }
}

function showSurroundings({ bot, isSandbox }, { data, action }) {
  const isEmpty = data.length === 0;
  const hasLink = startCommand() !== undefined;
  document.title = `${bot.name} · Switchboard simulator`;
  byId("avatar").textContent = [...bot.name][0].toUpperCase();
  byId("bot-name").textContent = bot.name;
  // A screen reader announces every write to the status, changed or not.
  if (byId("status").textContent !== `@${bot.username}`) {
    byId("status").textContent = `@${bot.username}`;
    byId("problem").textContent = "";
  }
  const activity = action === undefined ? "" : `${ACTIVITIES[action.split("_")[0]]}…`;
  if (byId("activity").textContent !== activity) byId("activity").textContent = activity;
  byId("block").textContent = isBlocked ? "Unblock" : "Block";
  byId("block").hidden = isEmpty && !isBlocked;
  byId("blocked").hidden = !isBlocked;
  byId("start").hidden = !hasLink;
  byId("empty").hidden = !isEmpty;
  byId("hint-link").hidden = !hasLink;
  byId("hint-sandbox").hidden = hasLink || !isSandbox;
  byId("hint-own").hidden = hasLink || isSandbox;
}

/** One at a time, so that quick messages keep their order. Resolves to whether it worked. */
function perform(action) {
  const chat = selection;
  lastAction = lastAction.then(async () => {
    try {
      await act(await chat, action);
      byId("problem").textContent = "";
      return true;
    } catch (error) {
      byId("problem").textContent = error.message;
      return false;
    }
  });
  return lastAction;
}

async function start() {
  const button = byId("start");
  button.disabled = true;
  if (await perform({ text: startCommand() })) {
    forgetDeepLink();
    button.hidden = true;
    byId("text").focus();
  }
  button.disabled = false;
}

onSelectionChange(follow);
onCompose(perform);
onAttach(perform);
onMessageAction(perform);
byId("start").addEventListener("click", start);
byId("block").addEventListener("click", () => perform({ block: !isBlocked }));
document.addEventListener("visibilitychange", follow);
// Scripts add bots and people at any time.
for (const id of ["bot", "person"]) byId(id).addEventListener("focus", follow);
byId("text").focus();
follow();
