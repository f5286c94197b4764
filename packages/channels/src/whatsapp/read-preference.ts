import type { Inbound } from "../inbound.ts";
import { textOf } from "../untrusted.ts";
import { personOf, phoneOf } from "./people.ts";
import { timeOf } from "./read-message.ts";
import type { Preference, Profile } from "./webhook.ts";

const WANTED = new Map([
  ["stop", false],
  ["resume", true],
  ["signup", true],
]);

/** A person's stop or resume of marketing templates. Gives nothing for a preference of any other kind. */
export function readPreference(preference: Preference, profiles: Profile[], now: number): Inbound | undefined {
  const wanted = WANTED.get(preference.value ?? "");
  if (preference.category !== "marketing_messages" || wanted === undefined) return undefined;
  const profile = profiles.find(({ wa_id }) => wa_id === preference.wa_id);
  const person = personOf({ userId: textOf(preference.user_id ?? profile?.user_id), phone: phoneOf(preference.wa_id) });
  return { kind: "marketing", person, wanted, chosenAt: timeOf(preference.timestamp, now) };
}
