const WAIT_SECONDS = 25;

export const listBots = async () => (await request("/bots")).data;
export const listReactions = async () => (await request("/reactions")).data;
export const listPeople = async () => (await request("/people")).data;

/** By the bot's id, not its username: after a wipe the old id is refused, which tells the page to start over. */
export function readChat({ bot, person }, { version, signal }) {
  // With the version of the last answer, the request waits for a change.
  const query = new URLSearchParams({ bot: bot.id, ...(version && { version, wait: WAIT_SECONDS }) });
  return request(`/people/${person.id}/chat?${query}`, { signal });
}

/** `action` is a body of the script route, with a `file` to upload if it sends one. */
export function act({ bot, person }, { file, ...action }) {
  const json = JSON.stringify({ bot: bot.username, name: person.name, ...action });
  const form = new FormData();
  form.set("json", json);
  if (file) form.set("file", file);
  return request(`/people/${person.id}/messages`, { method: "POST", body: file ? form : json });
}

async function request(path, options) {
  const response = await fetch(path, { ...options, cache: "no-store" }).catch((cause) => {
    throw new Error("The simulator is not answering. Is it running?", { cause });
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error.message);
  return body;
}
