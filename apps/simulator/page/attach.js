import { shownChannel } from "./channels.js";
import { attachFiles, takeReply } from "./composer.js";
import { byId } from "./dom.js";

/** What the file chooser offers for each entry of the menu. */
const ACCEPTS = {
  media: "image/*,video/*",
  document: "",
  voice: "audio/*",
  audio: "audio/*",
  sticker: "image/webp,video/webm",
  video_note: "video/*",
};

const CARDS = {
  location: () => ({ latitude: byId("latitude").valueAsNumber, longitude: byId("longitude").valueAsNumber }),
  contact: () => ({ first_name: byId("contact-name").value, phone_number: byId("contact-phone").value }),
};

/** The menu behind the plus. Files wait in the composer for a caption; cards go at once. */
export function onAttach(perform) {
  const [menu, toggle, input] = [byId("attach-menu"), byId("attach"), byId("files")];
  let choice;
  function showMenu(isOpen) {
    for (const entry of menu.children) entry.hidden = !shownChannel().attachments.includes(entry.value);
    menu.hidden = !isOpen;
    toggle.ariaExpanded = String(isOpen);
    (isOpen ? menu.firstElementChild : toggle).focus();
  }
  toggle.addEventListener("click", () => showMenu(menu.hidden));
  menu.addEventListener("keydown", ({ key }) => key === "Escape" && showMenu(false));
  menu.addEventListener("click", ({ target }) => {
    if (!target.value) return;
    choice = target.value;
    showMenu(false);
    if (choice in CARDS) byId(`${choice}-dialog`).showModal();
    else Object.assign(input, { accept: ACCEPTS[choice], multiple: true }).click();
  });
  input.addEventListener("change", () => {
    attachFiles(Array.from(input.files, (file) => ({ kind: choice === "media" ? mediaKind(file) : choice, file })));
    input.value = "";
  });
  for (const [kind, read] of Object.entries(CARDS)) {
    byId(`${kind}-cancel`).addEventListener("click", () => byId(`${kind}-dialog`).close());
    byId(`${kind}-form`).addEventListener("submit", () => perform({ [kind]: read(), reply_to: takeReply() }));
  }
}

/** As the phones' apps choose. */
function mediaKind({ type }) {
  if (type === "image/gif") return shownChannel().gif;
  if (/^image\/(jpeg|png|webp|bmp)$/.test(type)) return "photo";
  return type.startsWith("video/") ? "video" : "document";
}
