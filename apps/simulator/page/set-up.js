import { request } from "./api.js";
import { CHANNELS, createSender } from "./channels.js";
import { CONNECTING } from "./connecting.js";
import { byId, element } from "./dom.js";

const DECISIONS = { Approve: "APPROVED", Reject: "REJECTED", Pause: "PAUSED" };

let sender;

const post = (path, body) => request(sender.root + path, { method: "POST", body: JSON.stringify(body) });

/** Making a sender, connecting it, and what its owner would do in the vendor's console. */
export function onSetUp(currentChat, onCreated) {
  byId("add-sender").addEventListener("click", () => byId("sender-dialog").showModal());
  byId("sender-form").addEventListener("submit", async ({ submitter }) => {
    if (!submitter.value) return;
    try {
      const created = await createSender(submitter.value);
      history.replaceState(null, "", created.page);
      onCreated();
      open(created);
    } catch (error) {
      byId("problem").textContent = error.message;
    }
  });
  byId("set-up").addEventListener("click", async () => open((await currentChat()).sender));
  byId("set-up-copy").addEventListener("click", () =>
    report(() => navigator.clipboard.writeText(byId("set-up-command").textContent), "Copied."),
  );
  byId("webhook-form").addEventListener("submit", (event) => {
    event.preventDefault();
    const [url, verify_token] = ["webhook-url", "webhook-token"].map((id) => byId(id).value.trim());
    report(() => post("/webhook", { url, verify_token }), "Verified. Messages now go to that address.");
  });
}

function open(chosen) {
  sender = chosen;
  const { title, noun } = CHANNELS[sender.channel];
  const { how, command } = CONNECTING[sender.channel](sender);
  byId("set-up-title").textContent = `${title} ${noun} ${sender.label}`;
  byId("set-up-how").replaceChildren(
    ...how.split("`").map((text, index) => (index % 2 ? element("code", {}, text) : text)),
  );
  byId("set-up-command").textContent = command;
  byId("console").hidden = sender.channel !== "whatsapp";
  byId("webhook-form").reset();
  byId("templates").replaceChildren();
  byId("set-up-result").textContent = "";
  if (!byId("console").hidden) report(showTemplates, "");
  byId("set-up-dialog").showModal();
}

async function showTemplates() {
  const headers = { authorization: `Bearer ${sender.access_token}` };
  const data = [];
  for (let next = `/graph/v25.0/${sender.business_account_id}/message_templates`; next; ) {
    const page = await request(next, { headers });
    data.push(...page.data);
    next = page.paging?.next;
  }
  const none = element("li", {}, "None yet. Those that your app submits wait here for your decision.");
  byId("templates").replaceChildren(...(data.length > 0 ? data.map(templateRow) : [none]));
}

function templateRow({ name, language, status }) {
  const state = element("small", {}, `${language} · ${status.toLowerCase()}`);
  const buttons = Object.entries(DECISIONS).map(([label, event]) => {
    async function decide() {
      await post(`/templates/${name}`, { event, language });
      await showTemplates();
    }
    const onclick = () => report(decide, `${name} is ${event.toLowerCase()}.`);
    return element(
      "button",
      { className: "quiet", ariaLabel: `${label} ${name}`, disabled: status === event, onclick },
      label,
    );
  });
  return element("li", {}, element("div", {}, element("b", {}, name), state), ...buttons);
}

async function report(work, success) {
  const result = byId("set-up-result");
  try {
    await work();
    Object.assign(result, { textContent: success, className: "" });
  } catch (error) {
    Object.assign(result, { textContent: error.message, className: "problem" });
  }
}
