const WAIT_SECONDS = 25;

export const listBots = async () => (await request("/bots")).data;
export const listPeople = async () => (await request("/people")).data;

/** By the bot's id, not its username: after a wipe the old id is refused, which tells the page to start over. */
export function readChat({ bot, person }, { after, shouldWait, signal }) {
  const query = new URLSearchParams({ bot: bot.id, after, wait: shouldWait ? WAIT_SECONDS : 0 });
  return request(`/people/${person.id}/chat?${query}`, { signal });
}

/** `action` is `{text}` or `{block}`. */
export function act({ bot, person }, action) {
  return request(`/people/${person.id}/messages`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ bot: bot.username, name: person.name, ...action }),
  });
}

async function request(path, options) {
  const response = await fetch(path, { ...options, cache: "no-store" }).catch((cause) => {
    throw new Error("The simulator is not answering. Is it running?", { cause });
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error.message);
  return body;
}
