import { act } from "./api.js";
import { offers } from "./channels.js";
import { byId } from "./dom.js";

const PAUSE_MS = 4000;

/** Tells a channel that has such a signal when the person starts and stops typing. */
export function onTyping(currentChat) {
  let typingIn;
  let timer;
  let last = Promise.resolve();
  function tell(chat, typing) {
    // In order, and without a complaint: a lost signal costs the person nothing.
    last = last.then(async () => act(await chat, { typing })).catch(() => {});
  }
  function stop() {
    if (typingIn) tell(typingIn, false);
    typingIn = undefined;
  }
  byId("text").addEventListener("input", ({ target }) => {
    clearTimeout(timer);
    if (target.value === "" || !offers("typing")) return stop();
    if (!typingIn) tell(currentChat(), true);
    typingIn ??= currentChat();
    timer = setTimeout(stop, PAUSE_MS);
  });
  byId("text").addEventListener("blur", stop);
  byId("composer").addEventListener("submit", stop);
}
