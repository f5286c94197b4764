import { join } from "node:path";
import { VENDORS } from "@switchboard/channels/channels";
import { withSimulator } from "@switchboard/channels/settings";
import { needsSimulator } from "@switchboard/channels/telegram/settings";
import type { Config, Settings } from "@switchboard/shared/config/config";
import { SetupError } from "@switchboard/shared/config/setup-error";
import { ChannelName } from "@switchboard/shared/contract/resources";
import { migrate } from "@switchboard/shared/postgres/migrate";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { banner } from "../running/banner.ts";
import { type Lifetime, runUntilStopped } from "../running/lifetime.ts";
import { ROLES, type Role } from "../running/roles.ts";
import { startRoles } from "../running/start-roles.ts";
import { obtainServers } from "../servers/servers.ts";
import { claimDataDir, forgetServers, keptSecretKey, recordServers } from "../settings/data-dir.ts";
import { isLocalOnly } from "../settings/loopback.ts";
import { checkPorts, type Listener, LOOPBACK, listeningOn } from "../system/ports.ts";

interface UpOptions {
  /** Whether a commit waits for the disk. Only tests turn it off. */
  durable?: boolean;
  /** Takes the place of the banner. */
  onReady?(runtime: Runtime, simulatorUrl: string | undefined, lifetime: Lifetime): Promise<void>;
}

export function up(settings: Settings, { durable = true, onReady }: UpOptions = {}): Promise<void> {
  return runUntilStopped(settings.shutdownGraceMs, async (lifetime) => {
    await claimDataDir(settings.dataDir);
    // Before the servers, whose first start may mean a download.
    await checkPorts(listeners(settings));
    const { databaseUrl, redisUrl } = await startServers(settings, durable, lifetime);
    await migrate(databaseUrl);
    const simulator = needsSimulator(settings) ? await simulateVendors(settings, lifetime) : undefined;
    const given: Config = {
      ...settings,
      databaseUrl,
      redisUrl,
      secretKey: settings.secretKey ?? (await keptSecretKey(settings.dataDir)),
      webhookAllowPrivate: settings.webhookAllowPrivate ?? isLocalOnly(settings),
      logLevel: settings.logLevel ?? "warn",
    };
    const config = simulator ? withSimulator(given, simulator) : given;
    const runtime = await startRoles("up", Object.keys(ROLES) as Role[], config, lifetime);
    if (lifetime.isStopping()) return;
    if (onReady) return onReady(runtime, simulator?.url, lifetime);
    const { createFirstLink } = await import("@switchboard/core/access/login-links");
    console.log(banner(config, simulator?.url, await createFirstLink(runtime)));
    lifetime.onStop(async () => console.log("Stopping…"));
  });
}

function simulatorListener(settings: Settings): Listener {
  return { setting: "SIMULATOR_PORT", host: settings.simulatorHost, port: settings.simulatorPort };
}

function listeners(settings: Settings): Listener[] {
  const { host, port, metricsPort } = settings;
  return [
    { setting: "PORT", host, port },
    ...(needsSimulator(settings) ? [simulatorListener(settings)] : []),
    ...(metricsPort ? [{ setting: "METRICS_PORT", host, port: metricsPort }] : []),
  ];
}

async function startServers({ dataDir, databaseUrl, redisUrl }: Settings, durable: boolean, lifetime: Lifetime) {
  const servers = await obtainServers({ dataDir, databaseUrl, redisUrl, durable, report: console.error });
  lifetime.afterStop(() => servers.stop());
  void servers.ended.then(({ name, logFile }) =>
    lifetime.fail(new SetupError(`The private ${name} has stopped: see why in ${logFile}, then start again.`)),
  );
  // The operator's own URLs are not ours to write down.
  await recordServers(dataDir, {
    databaseUrl: databaseUrl ? undefined : servers.databaseUrl,
    redisUrl: redisUrl ? undefined : servers.redisUrl,
  });
  lifetime.afterStop(() => forgetServers(dataDir));
  return servers;
}

async function simulateVendors(settings: Settings, lifetime: Lifetime) {
  const { startSimulator } = await import("@switchboard/simulator");
  const publishedAs = settings.simulatorHost === LOOPBACK ? undefined : new URL(settings.baseUrl).hostname;
  if (publishedAs)
    console.error("SIMULATOR_HOST is 0.0.0.0: whoever reaches the simulator can read and write its chats.");
  const simulator = await listeningOn(simulatorListener(settings), () =>
    startSimulator({
      port: settings.simulatorPort,
      publishedAs,
      floodLimits: isRateRaised(settings) ? false : undefined,
      dataDir: join(settings.dataDir, "simulator"),
    }),
  );
  lifetime.onStop(() => simulator.stop());
  return simulator;
}

/** Whoever raises a rate above the vendor's, as for a test of load, wants the simulator to keep up. */
const isRateRaised = ({ sendsPerSecond }: Settings) =>
  ChannelName.options.some((name) => (sendsPerSecond[name] ?? 0) > VENDORS[name].sendsPerSecond);
