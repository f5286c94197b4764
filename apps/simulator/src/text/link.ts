import { badRequest } from "../http/bot-api-errors.ts";

/** The address that Telegram stores for a link. It reads anything without "://" as an HTTP host. */
export function checkLink(url: string, subject = "entity"): string {
  const refuse = (reason: string) => badRequest(`${subject} URL '${url}' is invalid: ${reason}`);
  const scheme = /^([a-z][a-z\d+.-]*):\/\//i.exec(url)?.[1]?.toLowerCase();
  if (scheme === "tg" || scheme === "ton") return url;
  if (scheme !== undefined && scheme !== "http" && scheme !== "https") throw refuse("Unsupported URL protocol");

  const afterScheme = scheme === undefined ? url : url.slice(`${scheme}://`.length);
  if (/^([/?#]|$)/.test(afterScheme)) throw refuse("URL host is empty");
  const absolute = `${scheme ?? "http"}://${afterScheme}`;
  // The host as written: the URL parser would turn a bare number into a dotted address.
  const host = /^(?:[^/?#]*@)?([^/?#]*)/.exec(afterScheme)?.[1] ?? "";
  if (!URL.canParse(absolute) || !(host.includes(".") || host.startsWith("["))) throw refuse("Wrong HTTP URL");
  return /[/?#]/.test(afterScheme) ? absolute : `${absolute}/`;
}
