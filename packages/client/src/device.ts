import { SwitchboardError } from "./errors.ts";
import type { CreateDeviceAuthorizationAnswer, PollDeviceTokenAnswer } from "./generated/types.ts";
import type { Http } from "./http.ts";
import { isPassing, sleep } from "./retry.ts";

export type StartedSignIn = Pick<CreateDeviceAuthorizationAnswer, "device_code" | "interval" | "expires_in">;

export async function waitForSignIn(http: Http, started: StartedSignIn, signal?: AbortSignal) {
  const deadline = Date.now() + started.expires_in * 1000;
  const body = { device_code: started.device_code };
  for (let interval = started.interval, wait = interval; ; ) {
    await sleep(wait * 1000, signal);
    try {
      const answer: PollDeviceTokenAnswer = await http.call("pollDeviceToken", { body }, { signal, maxRetries: 0 });
      if (answer.status !== "pending") return answer;
      interval = answer.interval ?? interval;
      wait = interval;
    } catch (error) {
      if (!isPassing(error) || Date.now() > deadline) throw error;
      wait = Math.max(interval, error instanceof SwitchboardError ? (error.retryAfter ?? 0) : 0);
    }
  }
}
