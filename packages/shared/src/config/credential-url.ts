/** What is not valid percent-encoding is taken as typed. */
function escapeOnce(text: string): string {
  try {
    return encodeURIComponent(decodeURIComponent(text));
  } catch {
    return encodeURIComponent(text);
  }
}

/** Percent-encodes a user and password that were pasted into a URL as they are. */
export function escapeCredentials(url: string): string {
  // They end at the last @ before the query.
  const [, start, user = "", password = ""] = /^(\w+:\/\/)([^:/?]*):(.*)@/.exec(url.split(/\?\w+=/)[0] ?? "") ?? [];
  // After an @, a slash may as well begin the path.
  if (!start || /@.*\//.test(`${user}:${password}`)) return url;
  // This is a host and a port, and the @ is in the database's name.
  if (/^postgres\w*:\/\/[^:/@]+:\d+\/[^/]*$/.test(url.split("?")[0] ?? "")) return url;
  const rest = url.slice(`${start}${user}:${password}`.length);
  return `${start}${escapeOnce(user)}:${escapeOnce(password)}${rest}`;
}
