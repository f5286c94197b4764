import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "../cluster/cluster.ts";
import type { Fault } from "../history.ts";
import type { Sockets } from "../traffic/sockets.ts";
import type { Telegram } from "../traffic/telegram.ts";
import type { Webhook } from "../traffic/webhook.ts";
import type { PlannedFault } from "./plan.ts";

interface Targets {
  cluster: Cluster;
  telegram: Telegram;
  webhook: Webhook;
  sockets: Sockets;
}

/** How long a fault waits for its replica to begin a turn. An idle replica has nothing to lose. */
const AMBUSH_MS = 5000;

type Steps = [harm: () => unknown, heal: () => unknown];

function stepsOf(
  { kind, target, share, hangMs }: PlannedFault,
  { cluster, telegram, webhook, sockets }: Targets,
): Steps {
  const { postgres, redis } = cluster;
  const role = cluster.processes.get(target);
  const trouble = <Kind>(mock: { setTrouble(next?: { kind: Kind; share: number; hangMs: number }): void }, as: Kind) =>
    [() => mock.setTrouble({ kind: as, share, hangMs }), () => mock.setTrouble()] satisfies Steps;
  const freeze: Steps = [() => role?.freeze(), () => role?.thaw()];
  const steps: Record<typeof kind, Steps> = {
    kill: [() => role?.end("SIGKILL"), () => role?.start()],
    term: [() => role?.end("SIGTERM"), () => role?.start()],
    "freeze-short": freeze,
    "freeze-long": freeze,
    "redis-empty": [redis.empty, () => {}],
    "redis-kill": [() => redis.crash("SIGKILL"), redis.start],
    "postgres-kill": [() => postgres.crash("SIGKILL"), postgres.start],
    // An immediate stop: no checkpoint, so the next start replays the log.
    "postgres-stop": [() => postgres.crash("SIGQUIT"), postgres.start],
    "telegram-429": trouble(telegram, "429"),
    "telegram-5xx": trouble(telegram, "5xx"),
    "telegram-refuse": [telegram.refuse, telegram.listen],
    "telegram-lose": trouble(telegram, "lose"),
    "telegram-hang": trouble(telegram, "hang"),
    "socket-drop": [() => sockets.change({ socket: "drop" }), () => {}],
    "socket-invalidate": [() => sockets.change({ socket: "invalidate" }), () => {}],
    // With no session left, only history has what is written meanwhile.
    "socket-offline": [
      () => sockets.change({ socket: "invalidate", offline: true }),
      () => sockets.change({ offline: false }),
    ],
    "webhook-500": trouble(webhook, "500"),
    "webhook-hang": trouble(webhook, "hang"),
    "webhook-reset": trouble(webhook, "reset"),
  };
  return steps[kind];
}

/** Carries out the plan. Faults on different targets overlap; one whose target is still down waits for it. */
export async function inflict(plan: PlannedFault[], targets: Targets, onOver: (fault: Fault) => void): Promise<void> {
  const started = Date.now();

  async function inflictOn(target: string) {
    for (const fault of plan.filter((each) => each.target === target)) {
      await sleep(Math.max(started + fault.atMs - Date.now(), 0));
      const [harm, heal] = stepsOf(fault, targets);
      const replica = target.startsWith("replica") ? targets.cluster.processes.get(target) : undefined;
      const inTurn = await replica?.beginsTurn(AMBUSH_MS);
      const from = Date.now();
      await harm();
      await sleep(fault.durationMs);
      await heal();
      onOver({ kind: fault.kind, target, from, to: Date.now(), inTurn });
    }
  }

  await Promise.all([...new Set(plan.map(({ target }) => target))].map(inflictOn));
}
