import { act, readChat } from "./api.js";
import { onAttach } from "./attach.js";
import { showChat, showMessages } from "./chat-log.js";
import { clearDraft, onCompose } from "./composer.js";
import { forgetDeepLink, startCommand } from "./deep-link.js";
import { byId } from "./dom.js";
import { onMessageAction } from "./message-actions.js";
import { onPlaces } from "./places.js";
import { onSelectionChange, readSelection, showSelection } from "./selection.js";
import { onSetUp } from "./set-up.js";
import { showSurroundings } from "./surroundings.js";
import { onTyping } from "./typing.js";

const RECONNECT_MS = 1000;

let following = new AbortController();
/** A promise of the chosen sender and person, so that what is typed right after a switch goes to the new chat. */
let selection;
let lastAction = Promise.resolve();
let isBlocked = false;

/** Shows the chosen chat and keeps it up to date, until the next call. */
async function follow() {
  following.abort();
  following = new AbortController();
  const { signal } = following;
  selection = readSelection();
  try {
    const chat = await selection;
    signal.throwIfAborted();
    document.documentElement.dataset.channel = chat.sender.channel;
    showSelection(chat);
    if (showChat(chat)) clearDraft();
    let version;
    do {
      const state = await readChat(chat, { version, signal });
      isBlocked = state.blocked;
      state.data = asSeenBy(chat, state.data);
      showSurroundings(chat, state);
      showMessages(state.data, state.draft);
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

/** A topic shows only its own messages, and in a group the other people's stand on the bot's side. */
function asSeenBy({ person, place }, messages) {
  const { topic: room, thread, channel } = place.fields;
  // A channel shows its threads too, or an answer to a mention would be out of sight.
  const isHere = ({ id, topic }) =>
    thread ? id === thread || topic === thread : channel || !place.path || topic === room;
  const here = messages.filter((it) => !it.notice && isHere(it));
  return here.map((it) => (it.author && it.author.id !== person.id ? { ...it, from: "other" } : it));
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
onPlaces(() => selection, perform, follow);
onTyping(() => selection);
onSetUp(() => selection, follow);
byId("read").addEventListener("click", () => perform({ read: true }));
onMessageAction(perform);
byId("start").addEventListener("click", start);
byId("block").addEventListener("click", () => perform({ block: !isBlocked }));
document.addEventListener("visibilitychange", follow);
// Scripts add senders and people at any time.
for (const id of ["sender", "person", "place"]) byId(id).addEventListener("focus", follow);
byId("text").focus();
follow();
