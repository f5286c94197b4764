import { inColour, summary } from "./bubble.js";
import { cardOf } from "./cards.js";
import { offers, shownChannel } from "./channels.js";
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
    else if (value === "unsend") perform({ unsend: chosen.id });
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
  const emoji = await shownChannel()
    .reactions()
    .catch(() => []);
  const own = emoji.find((each) => inColour(each) === inColour(message.reactions?.person ?? ""));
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
  const hasText = message.file ? takesCaption(message.file.kind) : !cardOf(message);
  byId("message-edit").hidden = !(offers("edit") && message.from === "person" && hasText);
  byId("message-unsend").hidden = !(offers("unsend") && message.from === "person");
  byId("message-dialog").showModal();
}
