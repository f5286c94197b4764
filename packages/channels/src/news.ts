import type { SenderState } from "@switchboard/shared/contract/resources";
import type { Refusal } from "@switchboard/shared/contract/service-error";
import type { Template, TemplateDraft } from "@switchboard/shared/contract/templates";

// What channels report that no person did: how a send fared, and how a sender stands.

/** They may come in any order, twice, before the send's own answer, or for messages that are not ours. */
export type Receipt = {
  channelMessageId: string;
  /** The `ref` of the send, as the vendor claims it. */
  ref?: string;
} & ({ status: "sent" | "delivered" | "read" } | { status: "failed"; refusal: Refusal });

export interface VendorTemplate extends TemplateDraft {
  vendorId: string;
  status: Template["status"];
  rejectionReason?: string;
}

export type News =
  /** The fields given replace those stored. A `quality_rating` that fell throttles the sender. */
  | { kind: "state"; state: SenderState }
  /** `flag` stops the sender until it is connected again, and `throttle` stops its starts for a while. */
  | { kind: "flag" | "throttle"; reason: string }
  | ({ kind: "template" } & Pick<VendorTemplate, "vendorId" | "status" | "rejectionReason">)
  /** Every template that the vendor has for the sender. One of ours that is missing becomes `disabled`. */
  | { kind: "templates"; templates: VendorTemplate[] }
  /** Something changed that only `checkUp` can tell. */
  | { kind: "check_up" };
