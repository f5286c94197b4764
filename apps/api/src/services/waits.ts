import { errors } from "@switchboard/shared/contract/errors";
import type { ServiceError } from "@switchboard/shared/contract/service-error";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { repeat } from "@switchboard/shared/util/async";
import { Tally } from "@switchboard/shared/util/tally";
import { type Caller, type Pass, refusalOf } from "../auth/keys.ts";
import { WAIT_BYTES, WAITS } from "../limits.ts";

/** A request that is held open: one with `wait`, or a streamed text. */
export interface Wait {
  /** Aborts, with the error to answer, when the caller has lost access. */
  cut: AbortSignal;
  /** Throws that error. It asks once, so a route with an effect can ask before the effect and not be overruled. */
  confirm(): Promise<void>;
  /** Counts more of the request's body as held in memory. Throws if there is no room. */
  hold(bytes: number): void;
  end(): void;
}

export type Waits = ReturnType<typeof startWaits>;

/** Bounds the waits of this process, and cuts those whose key or session has ended since they began. */
export function startWaits({ timing }: Pick<Runtime, "timing">, limits = WAITS) {
  /** How to cut each wait and stream, and what let it in. */
  const watched = new Map<(refusal: ServiceError) => void, Pass>();
  const byPass = new Tally();
  const byApp = new Tally();

  function checkRoom({ pass, scope }: Caller, more: number) {
    const ofApp = byApp.of(scope.app_id) + more;
    const inAll = byApp.total + more;
    if (byPass.of(pass.id) + more > limits.perKey) throw errors.tooManyWaits("key", limits.perKey);
    if (ofApp > limits.perApp) throw errors.tooManyWaits("app", limits.perApp);
    // The last places are kept for apps that hold few, so that the others cannot shut them out.
    if (inAll > (ofApp > limits.few ? limits.crowded : limits.perProcess)) throw errors.unavailable();
  }

  async function sweep() {
    const passes = new Map([...watched.values()].map((pass) => [pass.id, pass]));
    const refusals = new Map(
      await Promise.all([...passes].map(async ([id, it]) => [id, await refusalOf(it)] as const)),
    );
    for (const [cut, pass] of watched) {
      const refusal = refusals.get(pass.id);
      if (refusal && watched.delete(cut)) cut(refusal);
    }
  }
  const sweeps = repeat(timing.sweepMs, sweep, () => {});

  /** Calls `cut` if the pass ends before the returned function is called. */
  function watch(pass: Pass, cut: (refusal: ServiceError) => void): () => void {
    watched.set(cut, pass);
    return () => void watched.delete(cut);
  }

  function begin(caller: Caller, bodyBytes: number): Wait {
    const cut = new AbortController();
    let bytes = 0;
    let places = 0;
    let verdict: Promise<unknown> | undefined;

    function change(by: number) {
      places += by;
      byPass.add(caller.pass.id, by);
      byApp.add(caller.scope.app_id, by);
    }
    function hold(more: number) {
      bytes += more;
      const needed = 1 + Math.floor(bytes / WAIT_BYTES) - places;
      if (needed === 0) return;
      checkRoom(caller, needed);
      change(needed);
    }

    hold(bodyBytes);
    const unwatch = watch(caller.pass, (refusal) => cut.abort(refusal));
    return {
      cut: cut.signal,
      hold,
      async confirm() {
        verdict ??= cut.signal.aborted ? Promise.resolve(cut.signal.reason) : refusalOf(caller.pass);
        const refusal = await verdict;
        if (refusal) throw refusal;
      },
      end() {
        unwatch();
        change(-places);
      },
    };
  }

  return { begin, watch, stop: sweeps.stop };
}
