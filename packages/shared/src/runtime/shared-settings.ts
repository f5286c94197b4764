import type { Config, DeclaredSetting, DeclaredSettings } from "../config/config.ts";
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

function declaredValues({ declared, values }: Config): SharedSettings {
  const entries = Object.entries(declared).map(([name, { compared = (value: unknown) => value }]) => {
    const value = compared(values[name]) ?? null;
    if (typeof value !== "string") return [name, value];
    return [name, /^https?:/i.test(value) ? placeOf(value) : fingerprint(value)];
  });
  return Object.fromEntries(entries);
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
    ...declaredValues(config),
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

type Need = [name: string, roles: string[], choose: Choice];

function declaredNeeds(declared: DeclaredSettings, kind: DeclaredSetting["prefer"]): Need[] {
  const choose = kind === "set" ? thoseWithIt : majority;
  return Object.entries(declared)
    .filter(([, { prefer }]) => prefer === kind)
    .map(([name, { onlyWith }]) => [
      name,
      SENDERS,
      (peers) => (onlyWith && !peers[0]?.settings[onlyWith] ? peers : choose(peers, name)),
    ]);
}

/** The settings without which a role would lose or hold up work, the weightiest first. */
const needsWith = (declared: DeclaredSettings): Need[] => [
  ["SECRET_KEY", [...SENDERS, "dispatcher"], withMostKeys],
  ...declaredNeeds(declared, "set"),
  ["WEBHOOK_ALLOW_PRIVATE", ["dispatcher"], widest],
  ["S3_URL", SENDERS, (peers, name) => majority(thoseWithIt(peers, name), name)],
  ...declaredNeeds(declared, "majority"),
  ["CLAMAV_URL", ["poller"], thoseWithIt],
  // A poller tells vendors where to send their webhooks.
  ["BASE_URL", ["poller"], majority],
  ["TRANSCRIPTION_URL", ["poller"], thoseWithIt],
  ["TRANSCRIPTION_KEY", ["poller"], thoseWithIt],
  ["FILE_RETENTION_DAYS", ["poller"], highest],
];

/** The setting for which a worker must leave all work to others of its role. Of any peers, some always work. */
export function standbyReason(
  role: string,
  self: Peer,
  others: Peer[],
  declared: DeclaredSettings = {},
): string | undefined {
  // One under another prefix would not hear of the work that is left to it.
  const reachable = others.filter(({ settings }) => settings.REDIS_PREFIX === self.settings.REDIS_PREFIX);
  let fit = [self, ...reachable].sort((a, b) => (a.id < b.id ? -1 : 1));
  for (const [name, roles, choose] of needsWith(declared)) {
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
