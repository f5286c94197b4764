import { byId } from "./dom.js";

/** `send(text)` resolves to whether the text went out; if it did not, it returns to the box. */
export function onCompose(send) {
  const form = byId("composer");
  const box = byId("text");
  box.addEventListener("keydown", (event) => {
    // Enter also ends the composition of a word in an input method.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const text = box.value;
    box.focus();
    if (text.trim() === "") return;
    box.value = "";
    if (!(await send(text))) box.value = box.value === "" ? text : `${text}\n${box.value}`;
  });
}
