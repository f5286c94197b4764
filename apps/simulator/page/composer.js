import { summary } from "./bubble.js";
import { offers, shownChannel } from "./channels.js";
import { byId, element } from "./dom.js";

const MAX_ALBUM_SIZE = 10;

const box = byId("text");
/** What the next Send does besides sending the text: `{replyTo?, files?}` or `{editing}`. */
let draft = {};

export const takesCaption = (kind) => shownChannel().captioned.includes(kind);

export function startReply(message) {
  setDraft({ files: draft.files, replyTo: message });
  box.focus();
}

export function startEdit(message) {
  setDraft({ editing: message });
  box.value = message.text ?? "";
  box.focus();
}

/** `files` is a list of `{kind, file}`. */
export function attachFiles(files) {
  setDraft({ replyTo: draft.replyTo, files: [...(draft.files ?? []), ...files] });
  box.focus();
}

/** The id of the message being answered, for something that is sent without the box. */
export function takeReply() {
  const { replyTo, ...rest } = draft;
  if (replyTo) setDraft(rest);
  return replyTo?.id;
}

export function clearDraft() {
  setDraft({});
}

/** `perform(action)` resolves to whether it worked; what did not go out returns to the box. */
export function onCompose(perform) {
  const form = byId("composer");
  box.addEventListener("keydown", (event) => {
    // Enter and Escape also end the composition of a word in an input method.
    if (event.isComposing) return;
    if (event.key === "Escape") clearDraft();
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    form.requestSubmit();
  });
  byId("draft-cancel").addEventListener("click", () => {
    clearDraft();
    box.focus();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const [text, sent] = [box.value, draft];
    box.focus();
    const actions = actionsFor(text, sent);
    if (actions.length === 0) return;
    box.value = "";
    clearDraft();
    const results = await Promise.all(actions.map(perform));
    const failed = actions.filter((_, index) => !results[index]);
    if (failed.length === 0) return;
    setDraft({ ...sent, files: sent.files?.filter(({ file }) => failed.some((action) => action.file === file)) });
    if (failed.some((action) => action.text ?? action.caption))
      box.value = box.value === "" ? text : `${text}\n${box.value}`;
  });
}

function actionsFor(text, { editing, replyTo, files = [] }) {
  if (editing) return [{ edit: editing.id, text }];
  const reply_to = replyTo?.id;
  const actions = files.map(({ kind, file }) => ({ [kind]: true, file, reply_to }));
  const pictures = actions.filter((action) => offers("album") && (action.photo || action.video));
  for (let start = 0; start < pictures.length - 1; start += MAX_ALBUM_SIZE) {
    const album = String(Math.floor(Math.random() * 2 ** 52));
    for (const action of pictures.slice(start, start + MAX_ALBUM_SIZE)) action.album = album;
  }
  if (text.trim() === "") return actions;
  const captioned = actions[files.findIndex(({ kind }) => takesCaption(kind))];
  if (captioned) captioned.caption = text;
  else actions.push({ text, reply_to });
  return actions;
}

function setDraft(next) {
  if (draft.editing) box.value = "";
  draft = next;
  const { editing, replyTo, files = [] } = draft;
  const note = (label, text) => element("p", { className: "quoted" }, element("b", {}, label), " ", text);
  const notes = [
    editing && note("Editing", summary(editing)),
    replyTo && note("Replying to", summary(replyTo)),
    files.length > 0 && note("Attached", files.map(({ file }) => file.name).join(", ")),
  ].filter(Boolean);
  byId("draft-notes").replaceChildren(...notes);
  byId("draft").hidden = notes.length === 0;
  box.placeholder = files.some(({ kind }) => takesCaption(kind)) ? "Caption" : "Message";
}
