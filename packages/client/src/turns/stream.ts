import type { Switchboard } from "../client.ts";
import type { Message, MessageReceivedEvent } from "../generated/types.ts";
import { backoffMs, sleep } from "../retry.ts";
import type { StreamOptions } from "../stream/stream.ts";
import { type Agent, runTurn } from "./run.ts";
import { report, TurnEnded, type TurnHandler, type TurnOptions } from "./turn.ts";

export interface TurnStreamOptions extends TurnOptions, Pick<StreamOptions, "after" | "signal" | "onReconnect"> {
  /** A turn begins once the person has been quiet for this long, or after five times as long. Default 1,000. */
  mergeWindowMs?: number;
  /** A turn's time. Default 120,000. */
  timeoutMs?: number;
}

export interface TurnStream {
  /** No message after this is missed. */
  ready: Promise<void>;
  /** Resolves once `signal` has fired and the turns in hand are over. Rejects if the stream is refused for good. */
  done: Promise<void>;
}

/** A conversation that has a turn running or to come. */
interface Floor {
  waiting: MessageReceivedEvent[];
  heardAt: number;
  ending?: AbortController;
}

const MOST_WINDOWS = 5;
const ATTEMPTS = 3;

async function awaitQuiet(floor: Floor, windowMs: number): Promise<void> {
  const latest = Date.now() + MOST_WINDOWS * windowMs;
  const leftMs = () => Math.min(floor.heardAt + windowMs, latest) - Date.now();
  while (leftMs() > 0) await sleep(leftMs());
}

/** Nothing is delivered again on a stream, so a turn that could not reach the service is repeated here. */
async function take(agent: Agent, floor: Floor, event: MessageReceivedEvent, burst: Message[], timeoutMs: number) {
  for (let failures = 0; failures < ATTEMPTS && floor.waiting.length === 0; failures++) {
    floor.ending = new AbortController();
    try {
      return await runTurn(agent, { event, burst, ending: floor.ending, timeoutMs });
    } catch (error) {
      report(agent.options, error);
      await sleep(backoffMs(failures));
    }
  }
}

/** Takes turns from the stream, which needs no public address. For one process: a second would run each turn too. */
export function turnStream(sb: Switchboard, handler: TurnHandler, options: TurnStreamOptions = {}): TurnStream {
  const { mergeWindowMs = 1000, timeoutMs = 120_000, after, signal, onReconnect } = options;
  if (!(mergeWindowMs >= 0)) throw new RangeError("`mergeWindowMs` must be 0 or more.");
  if (!(timeoutMs > 0)) throw new RangeError("`timeoutMs` must be above 0.");
  const stream = sb.stream({ type: "message.received", after, signal, onReconnect });
  const floors = new Map<string, { floor: Floor; served: Promise<void> }>();

  async function serve(conversation: string, floor: Floor) {
    while (floor.waiting.length > 0) {
      await awaitQuiet(floor, mergeWindowMs);
      const events = floor.waiting.splice(0);
      const burst = events.map(({ data }) => data.message);
      const last = events.at(-1);
      if (last) await take({ sb, handler, options }, floor, last, burst, timeoutMs);
    }
    floors.delete(conversation);
  }

  async function follow() {
    for await (const event of stream) {
      const { id } = event.conversation;
      const floor: Floor = floors.get(id)?.floor ?? { waiting: [], heardAt: 0 };
      floor.waiting.push(event);
      floor.heardAt = Date.now();
      floor.ending?.abort(new TurnEnded("superseded"));
      if (!floors.has(id)) floors.set(id, { floor, served: serve(id, floor) });
    }
    await Promise.all([...floors.values()].map(({ served }) => served));
  }

  return { ready: stream.ready, done: follow() };
}
