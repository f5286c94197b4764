import { listReactions } from "./api.js";
import { inColour, summary } from "./bubble.js";
import { cardOf } from "./cards.js";
import { shownMessage } from "./chat-log.js";
import { startEdit, startReply, takesCaption } from "./composer.js";
import { byId, element } from "./dom.js";

/** As in controls.css. */
const PICKER_COLUMNS = 8;
const ARROW_STEPS = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -PICKER_COLUMNS, ArrowDown: PICKER_COLUMNS };

/** Taps, reactions, and the menu beside each message. */
export function onMessageAction(perform) {
  let chosen;
  byId("log").addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    if (!button) return;
    const message = Number(button.closest(".message").dataset.id);
    if (button.name === "unreact") perform({ reaction: "", message });
    else if (button.name !== "more") perform({ tap: button.value, message });
    else {
      chosen = shownMessage(message);
      openMenu(chosen);
    }
  });
  byId("message-form").addEventListener("submit", (event) => {
    // Closed first, because closing moves the focus back.
    event.preventDefault();
    byId("message-dialog").close();
    const { name, value, ariaPressed } = event.submitter;
    if (name === "reaction") perform({ reaction: ariaPressed === "true" ? "" : value, message: chosen.id });
    else if (value === "reply") startReply(chosen);
    else if (value === "edit") startEdit(chosen);
  });
  byId("reactions").addEventListener("keydown", (event) => {
    const buttons = [...byId("reactions").children];
    const next = buttons[buttons.indexOf(event.target) + ARROW_STEPS[event.key]];
    if (!next) return;
    event.preventDefault();
    event.target.tabIndex = -1;
    next.tabIndex = 0;
    next.focus();
  });
}

async function openMenu(message) {
  const emoji = await listReactions().catch(() => []);
  const own = message.reactions?.person;
  const choice = (value) => {
    const tabIndex = value === (own ?? emoji[0]) ? 0 : -1;
    return element(
      "button",
      { name: "reaction", value, tabIndex, ariaPressed: String(value === own) },
      inColour(value),
    );
  };
  byId("reactions").replaceChildren(...emoji.map(choice));
  byId("message-summary").textContent = summary(message);
  byId("message-edit").hidden = message.from !== "person" || !!cardOf(message) || !takesCaption(message.file?.kind);
  byId("message-dialog").showModal();
}
