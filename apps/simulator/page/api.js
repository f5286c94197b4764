const WAIT_SECONDS = 25;

export const listReactions = async () => (await request("/reactions")).data;
export const listPeople = async ({ root }) => (await request(`${root}/people`)).data;

const personPath = ({ sender, person }) => `${sender.root}/people/${encodeURIComponent(person.id)}`;

/** By the bot's id, not its username: after a wipe the old id is refused, which tells the page to start over. */
export function readChat(chat, { version, signal }) {
  const { root, id } = chat.sender;
  // With the version of the last answer, the request waits for a change.
  const query = new URLSearchParams({ ...(!root && { bot: id }), ...(version && { version, wait: WAIT_SECONDS }) });
  return request(`${chat.place.path ?? personPath(chat)}/chat?${query}`, { signal });
}

/** `action` is a body of the script route, with a `file` to upload if it sends one. */
export function act(chat, { file, ...action }) {
  const [, mention, text] = (chat.place.fields.channel && /^(@switchboard)\s+(.+)/is.exec(action.text)) || [];
  if (mention) Object.assign(action, { mention: true, text });
  const json = JSON.stringify({ bot: chat.sender.username, name: chat.person.name, ...chat.place.fields, ...action });
  const form = new FormData();
  form.set("json", json);
  if (file) form.set("file", file);
  return request(`${personPath(chat)}/messages`, { method: "POST", body: file ? form : json });
}

export async function request(path, options) {
  const response = await fetch(path, { ...options, cache: "no-store" }).catch((cause) => {
    throw new Error("The simulator is not answering. Is it running?", { cause });
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error.message);
  return body;
}
