/** Notes that outlive a tab, because a login link opens in a new one. Where storage is blocked they last for the page. */
const fallback = new Map<string, string>();

function stash(name: string, minutes: number) {
  const key = `switchboard.${name}`;
  return {
    put(value: string) {
      try {
        localStorage.setItem(key, JSON.stringify({ value, until: Date.now() + minutes * 60_000 }));
      } catch {
        fallback.set(key, value);
      }
    },
    get(): string | undefined {
      try {
        const { value, until } = JSON.parse(localStorage.getItem(key) ?? "");
        if (until > Date.now()) return value;
        localStorage.removeItem(key);
        return undefined;
      } catch {
        return fallback.get(key);
      }
    },
    clear() {
      try {
        localStorage.removeItem(key);
      } catch {
        fallback.delete(key);
      }
    },
  };
}

/** The page that asked for a sign-in. */
export const returnPath = stash("return-path", 30);
/** Several claim links can be open at once, so each has a note of its own. */
export const claimToken = (ref: string) => stash(`claim-token.${ref}`, 30);
/** Whether this browser shows a notification when someone begins to await an answer. */
export const notifies = stash("notifies", 365 * 24 * 60);
/** The app and mode that were open last, as `app_…/test`. */
export const lastApp = stash("last-app", 90 * 24 * 60);

/** An invitation that waits while its person signs in. */
export const inviteToken = stash("invite-token", 30);
