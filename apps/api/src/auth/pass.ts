import { type Refusal, ServiceError } from "@switchboard/shared/contract/service-error";

/** What let a caller in: a key, or a dashboard session in one app. It can end while a request is still open. */
export interface Pass {
  id: string;
  /** When the request was admitted, by `performance.now()`. */
  shownAt: number;
  /** Asks Postgres afresh, and throws the error that a new request would get. */
  check(): Promise<unknown>;
}

/** Whether a refusal is about the caller's key or app, whatever the request was. */
export const isLossOfAccess = ({ type, channel_code }: Refusal) =>
  type === "authentication" || channel_code === "app_suspended";

/** Why a pass no longer holds, if it does not. An outage is no reason. */
export function refusalOf(pass: Pass): Promise<ServiceError | undefined> {
  return pass.check().then(
    () => undefined,
    (fault) => (fault instanceof ServiceError ? fault : undefined),
  );
}
