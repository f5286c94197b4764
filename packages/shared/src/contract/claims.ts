import type { App } from "./resources.ts";

// What `/admin/api` answers to the pages that approve a device and claim an app.

export type DeviceStatus = "pending" | "approved" | "denied" | "expired";

/** Why approving or claiming would be refused. */
export interface ClaimProblem {
  code?: string;
  message: string;
  hint: string;
}

export interface DeviceRequest {
  user_code: string;
  status: DeviceStatus;
  /** The sandbox app that approving would claim. Only while pending. */
  claims?: Pick<App, "id" | "name" | "created_at">;
  /** For a plain sign-in, the apps that the key may be for. Only while pending. */
  apps?: App[];
  requested_at: string;
  expires_at: string;
  /** Where the sign-in was started. */
  network: string;
  problem?: ClaimProblem;
  /** Says so if the claim would leave a contact of the app outside the person's allowance. */
  warning?: string;
}

export interface DeviceDecision {
  status: "approved" | "denied";
  app?: App;
}

export interface ClaimPreview {
  app: App;
  key_expired: boolean;
  /** False if the agent's key was revoked or expired over 30 days ago, so that `keep_key` does nothing. */
  can_keep_key: boolean;
  problem?: ClaimProblem;
  /** Says so if the claim would leave a contact of the app outside the person's allowance. */
  warning?: string;
}
