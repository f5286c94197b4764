import { errors } from "@switchboard/shared/contract/errors";
import type { ServiceError } from "@switchboard/shared/contract/service-error";
import type { Scope } from "@switchboard/shared/store/scope";
import type { SenderRow } from "@switchboard/shared/store/senders";

/** Test keys use shared senders and live keys dedicated ones. A conversation is in its sender's mode from birth. */
export function mode(scope: Scope, sender: SenderRow): ServiceError | undefined {
  const dedicated = sender.app_id !== null;
  return dedicated === scope.livemode ? undefined : errors.wrongMode(scope.livemode, { sender: sender.id });
}
