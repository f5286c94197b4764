import type { Config } from "../config/config.ts";
import { HOUR } from "../contract/limits.ts";
import { iso } from "./clock.ts";
import type { Runtime } from "./runtime.ts";
import { digest } from "./secrets.ts";

/** A worker's settings by name, each as a value that is safe to store. One that is unset is null. */
export type SharedSettings = Record<string, string | number | boolean | string[] | null>;

export interface Peer {
  id: string;
  settings: SharedSettings;
}

const fingerprint = (value: string | undefined) => (value ? digest(`switchboard setting ${value}`).slice(0, 12) : null);

/** Workers may reach one server with different credentials. */
function placeOf(url: string | undefined) {
  if (!url) return null;
  const { protocol, host, pathname } = new URL(url);
  return fingerprint(protocol + host + pathname.replace(/\/+$/, ""));
}

export function sharedSettings(config: Config): SharedSettings {
  const rates = Object.entries(config.sendsPerSecond).map(([channel, rate]) => [
    `${channel.toUpperCase()}_SENDS_PER_SECOND`,
    rate ?? null,
  ]);
  const allowed = config.webhookAllowPrivate;
  return {
    REDIS_PREFIX: config.redisPrefix,
    SECRET_KEY: fingerprint(config.secretKey),
    SECRET_KEY_PREVIOUS: fingerprint(config.previousSecretKey),
    BASE_URL: placeOf(config.baseUrl),
    // The part before the colon is the bot's public id.
    TELEGRAM_SANDBOX_TOKEN: fingerprint(config.telegramSandboxToken?.split(":")[0]),
    TELEGRAM_API_ROOT: placeOf(config.telegramApiRoot ?? "https://api.telegram.org"),
    TELEGRAM_LINK_ROOT: placeOf(config.telegramLinkRoot),
    WHATSAPP_ENABLED: config.whatsappEnabled,
    WHATSAPP_API_ROOT: placeOf(config.whatsappApiRoot),
    WEBHOOK_ALLOW_PRIVATE: Array.isArray(allowed) ? [...allowed].sort() : (allowed ?? false),
    S3_URL: placeOf(config.s3Url),
    // Each machine may have a scanner of its own.
    CLAMAV_URL: Boolean(config.clamavUrl),
    TRANSCRIPTION_URL: Boolean(config.transcriptionUrl),
    TRANSCRIPTION_KEY: Boolean(config.transcriptionKey),
    TRANSCRIPTION_MODEL: config.transcriptionModel,
    RETENTION_DAYS: config.retentionDays,
    FILE_RETENTION_DAYS: config.fileRetentionDays,
    NEW_CONTACTS_PER_HOUR: config.newContactsPerHour,
    NEW_CONTACTS_PER_DAY: config.newContactsPerDay,
    FREE_PLAN_NEW_CONTACTS_PER_DAY: config.freePlanNewContactsPerDay,
    ...Object.fromEntries(rates),
  };
}

/** Of the workers, oldest first, those that one setting leaves fit to work. Never none. */
type Choice = (peers: Peer[], name: string) => Peer[];

const textOf = ({ settings }: Peer, name: string) => JSON.stringify(settings[name] ?? null);

/** Those with the highest score. */
function best(peers: Peer[], score: (peer: Peer) => number): Peer[] {
  const top = Math.max(...peers.map(score));
  return peers.filter((peer) => score(peer) === top);
}

const thoseWithIt: Choice = (peers, name) => best(peers, ({ settings }) => Number(Boolean(settings[name])));

const highest: Choice = (peers, name) => best(peers, ({ settings }) => Number(settings[name]));

/** Nothing shows which value is right, so a change takes over once most workers have it. A tie goes to the oldest. */
const majority: Choice = (peers, name) => {
  const alike = (peer: Peer) => peers.filter((other) => textOf(other, name) === textOf(peer, name));
  return best(peers, (peer) => alike(peer).length)
    .slice(0, 1)
    .flatMap(alike);
};

/** Those that can open what the most peers seal. */
const withMostKeys: Choice = (peers) =>
  best(peers, ({ settings: { SECRET_KEY, SECRET_KEY_PREVIOUS } }) => {
    const opened = peers.filter(({ settings }) => [SECRET_KEY, SECRET_KEY_PREVIOUS].includes(settings.SECRET_KEY));
    return opened.length;
  });

const widest: Choice = (peers, name) =>
  best(peers, ({ settings }) => {
    const allowed = settings[name];
    return Array.isArray(allowed) ? allowed.length : allowed ? Number.POSITIVE_INFINITY : 0;
  });

const SENDERS = ["gate", "poller"];

/** The settings without which a role would lose or hold up work, the weightiest first. */
const NEEDS: [name: string, roles: string[], choose: Choice][] = [
  ["SECRET_KEY", [...SENDERS, "dispatcher"], withMostKeys],
  ["WHATSAPP_ENABLED", SENDERS, thoseWithIt],
  ["WEBHOOK_ALLOW_PRIVATE", ["dispatcher"], widest],
  ["S3_URL", SENDERS, (peers, name) => majority(thoseWithIt(peers, name), name)],
  ["TELEGRAM_API_ROOT", SENDERS, majority],
  [
    "WHATSAPP_API_ROOT",
    SENDERS,
    (peers, name) => (peers[0]?.settings.WHATSAPP_ENABLED ? majority(peers, name) : peers),
  ],
  ["CLAMAV_URL", ["poller"], thoseWithIt],
  // A poller tells vendors where to send their webhooks.
  ["BASE_URL", ["poller"], majority],
  ["TRANSCRIPTION_URL", ["poller"], thoseWithIt],
  ["TRANSCRIPTION_KEY", ["poller"], thoseWithIt],
  ["FILE_RETENTION_DAYS", ["poller"], highest],
];

/** The setting for which a worker must leave all work to others of its role. Of any peers, some always work. */
export function standbyReason(role: string, self: Peer, others: Peer[]): string | undefined {
  // One under another prefix would not hear of the work that is left to it.
  const reachable = others.filter(({ settings }) => settings.REDIS_PREFIX === self.settings.REDIS_PREFIX);
  let fit = [self, ...reachable].sort((a, b) => (a.id < b.id ? -1 : 1));
  for (const [name, roles, choose] of NEEDS) {
    if (roles.includes(role)) fit = choose(fit, name);
    if (!fit.includes(self)) return name;
  }
  return undefined;
}

/** The settings in which workers differ, each with the workers that do not have its commonest value. */
export function differences<T extends Peer>(peers: T[]): { name: string; odd: T[] }[] {
  const names = new Set(peers.flatMap(({ settings }) => Object.keys(settings)));
  return [...names].flatMap((name) => {
    // A worker of another release may not know the setting.
    const knowing = peers.filter(({ settings }) => name in settings);
    const usual = majority(knowing, name);
    const odd = knowing.filter((peer) => !usual.includes(peer));
    return odd.length > 0 ? { name, odd } : [];
  });
}

/** The longest RETENTION_DAYS of any worker. A gate's counts for an hour after it, so that its restart costs nothing. */
export async function agreedRetentionDays({ sql, clock, config }: Runtime): Promise<number> {
  const now = clock.now();
  const [, [{ days }]] = await sql.batch([
    sql`
      update retention set kept_days = ${config.retentionDays}, kept_until = ${iso(now + HOUR)}
      where kept_days <= ${config.retentionDays} or kept_until < ${iso(now)}`,
    sql<[{ days: number }]>`
      select greatest(kept_days, (select max((settings ->> 'RETENTION_DAYS')::int) from workers)) as days from retention`,
  ]);
  return days;
}
