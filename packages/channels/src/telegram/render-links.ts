const HTTP_URL =
  /^(https?:\/\/[\p{L}\p{N}\p{M}_-]+(?:\.[\p{L}\p{N}\p{M}_-]+)+(?::[1-9]\d{0,4})?)(?:[/?#][^\s\p{Cc}\p{Cs}]*)?$/iu;

/** Whether Telegram takes this as the target of a link or button, and opens what it says. */
export function isOpenableUrl(url: string): boolean {
  const origin = HTTP_URL.exec(url)?.[1];
  // Encoded, because Node 20's `canParse` misreads Latin-1 letters once it is optimised.
  return origin !== undefined && URL.canParse(encodeURI(origin));
}

/** An openable URL in ASCII, so that its length is its size on the wire. */
export function wireUrl(url: string): string {
  return /[^ -~]/.test(url) ? new URL(url).href : url;
}
