import type { Abilities } from "@switchboard/shared/contract/capabilities";
import type { SenderState } from "@switchboard/shared/contract/resources";
import { textOf } from "../untrusted.ts";

/** Apple publishes none for these, so they are ours. */
export const LIMITS = { text_characters: 10_000, file_bytes: 100_000_000 };

export interface ServerInfo {
  os_version?: string;
  private_api?: boolean;
  helper_connected?: boolean;
  detected_imessage?: string | null;
  detected_icloud?: string | null;
  computer_id?: string;
}

export function stateOf({ private_api, helper_connected, os_version }: ServerInfo): SenderState {
  const macos = Number.parseInt(textOf(os_version) ?? "", 10) || undefined;
  return { private_api: Boolean(private_api && helper_connected), macos };
}

export const hasPrivateApi = (state?: SenderState | null) => state?.private_api !== false;

export function abilities(state?: SenderState | null): Abilities {
  const full = hasPrivateApi(state);
  const ifFull = full ? "native" : "fallback";
  const changes = full && Number(state?.macos ?? 13) >= 13;
  return {
    content: {
      text: "native",
      media: "native",
      voice: ifFull,
      buttons: "fallback",
      reaction: ifFull,
      template: "unsupported",
    },
    actions: { reply_to: full, edit: changes, unsend: changes, typing: full, read: full },
    limits: LIMITS,
  };
}
