import type { DeclaredSettings, Settings } from "@switchboard/shared/config/config";
import type { ConnectForm } from "@switchboard/shared/contract/connect-form";
import type { AllowanceTier } from "@switchboard/shared/contract/limits";
import type { ChannelName, Groups, SenderState } from "@switchboard/shared/contract/resources";
import type * as v from "valibot";
import type { Channel } from "./channel.ts";

/** What a channel's folder gives the service. All of it holds while the channel is off, too. */
export interface Vendor {
  /** The name that people know the channel by. */
  label: string;
  /** Gives nothing while the channel is off. */
  create(settings: Settings): Channel | undefined;
  /** Its environment variables, apart from `<NAME>_SENDS_PER_SECOND`, which every channel has. */
  settings?: DeclaredSettings;
  /** The setting that turns the channel on, if it can be off. */
  enabledBy?: string;
  /** One of its senders, in a sentence: "a Telegram bot". */
  senderNoun: string;
  /** For each sender, unless `<NAME>_SENDS_PER_SECOND` is set. */
  sendsPerSecond: number;
  /** What the vendor lets one chat have: `burst` messages at once, and then one every so often. */
  chatRate?(recipient: string): { everyMs: number; burst: number };
  /** The `groups` of a new sender of an app's own. Without it, the channel has no groups. */
  groups?: Groups;
  /** Without it, only the operator connects a sender. */
  connecting?: Connecting;
  /** The allowances whose apps may use its shared senders. */
  tiers: AllowanceTier[];
  /** The setting that holds the credentials of its shared sender, which a poller connects as it starts. */
  sandbox?: { setting: string; advice: Advice };
  /** The values of its settings while `up` runs the simulator. */
  simulated?(simulator: Simulator): Record<string, unknown>;
  /** What `switchboard doctor` tells the operator about one of its senders. */
  advice(sender: { app_id: string | null; reply_only: boolean }): Advice;
  /** Faults in the settings that would keep senders with these credentials from working. No I/O. */
  diagnose?(settings: Settings, credentials: string[]): Diagnosis[];
  /** How its calls to `/hooks/<channel>/{id}` appear in openapi.json. */
  hookDocs?: HookDocs;
  /** Gives a stored payload of `hooks.split` without the person at these addresses, or nothing if it held only them. */
  forget?(payload: string, addresses: string[]): string | undefined;
}

/** How an app connects its own sender, with `POST /v1/senders`. */
interface Connecting {
  body: v.VariantOptions<"channel">[number] & v.GenericSchema<{ channel: ChannelName }>;
  /** What is stored for the sender. Throws `invalid_request` if the body does not fit. */
  credentials(body: unknown): string;
  /** The caller's error when the vendor answers `unauthorized`, with the reason if `identify` gave one. */
  refused(reason?: string): Error;
  /** The field to blame if `hooks.subscribe` is refused. */
  subscribesWith?: string;
  /** The dashboard's dialog for it. */
  form: ConnectForm;
}

export interface Simulator {
  url: string;
  sandboxBot?: { token: string };
}

export interface Advice {
  /** What its credentials are called: "a token". */
  secret: string;
  /** What to do when the vendor refuses them. */
  restore: string;
  /** What to do when the vendor cannot be reached. */
  reach: string;
  /** For a sender that works with fewer abilities than it could have. */
  limited?(state: SenderState | undefined): Diagnosis | undefined;
}

export interface Diagnosis {
  problem: string;
  fix: string;
}

interface HookDocs {
  /** Who calls, in a sentence. */
  caller: string;
  /** What proves that the call is the vendor's. */
  proof: { in: "header" | "query"; name: string; description: string };
  /** The query parameters of its GET, with their descriptions, if it makes one. */
  handshake?: Record<string, string>;
}

/**
 * Where the calls with a token go. While `up` runs the simulator, its own tokens go to it and real ones to the vendor,
 * unless the operator has set a root.
 */
export function apiRootFor(
  { simulatorUrl }: Settings,
  configured: string | undefined,
  roots: { real: string; simulated: string },
) {
  return (token: string) =>
    configured ?? (simulatorUrl && token.includes("simulated") ? simulatorUrl + roots.simulated : roots.real);
}

/** The values of a vendor's own settings, with their types. */
export const valuesOf = <D extends DeclaredSettings>(_: D, { values }: Settings) =>
  values as { [Name in keyof D]: v.InferOutput<D[Name]["schema"]> };
