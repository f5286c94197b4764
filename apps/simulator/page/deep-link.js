/** What the Start button sends, if the page was opened by a link. Telegram drops a payload that breaks its rules. */
export function startCommand() {
  const payload = new URLSearchParams(location.search).get("start");
  if (payload === null) return undefined;
  return /^[\w-]{1,64}$/.test(payload) ? `/start ${payload}` : "/start";
}

export function forgetDeepLink() {
  history.replaceState(null, "", location.pathname);
}
