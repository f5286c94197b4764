import type { Endpoint } from "@switchboard/core/trace/evidence";
import type { Reason } from "@switchboard/core/trace/notes";
import type { WebhookAttempt } from "@switchboard/shared/contract/webhooks";

/** By its host alone, since the rest of an address may be a secret. */
export const nameEndpoint = ({ id, url }: Endpoint) => `${id} (${new URL(url).host})`;

export const sentence = (text: string) => (/[.!?]$/.test(text) ? text : `${text}.`);

export const explain = ({ message, hint }: Reason) => `${sentence(message)} ${hint}`;

export const wasTaken = ({ status_code = 0, failure }: WebhookAttempt) =>
  !failure && status_code >= 200 && status_code < 300;

/** Leaves out the response's body, which may quote the person. */
export const outcomeOf = ({ status_code, failure }: WebhookAttempt) =>
  [status_code && `HTTP ${status_code}`, failure].filter(Boolean).join(", ");
