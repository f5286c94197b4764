const MAX_STEPS = 4;
const COUNT_STEPS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].flatMap((power) => [1, 2, 5].map((factor) => factor * 10 ** power));
const SECOND_STEPS = [1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400];
const DURATION_STEPS = [...COUNT_STEPS.slice(0, 9), ...SECOND_STEPS.map((seconds) => seconds * 1000)];

/** What a chart's numbers are, and so how they are written and where its gridlines fall. */
export interface Unit {
  steps: number[];
  format(value: number): string;
  formatTick(value: number): string;
}

const compact = new Intl.NumberFormat("en", { notation: "compact" });
const rounded = (value: number) => Number(value.toFixed(1));

export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${rounded(ms / 1000)} s`;
  if (ms < 3_597_000) return `${rounded(ms / 60_000)} min`;
  return ms < 172_800_000 ? `${rounded(ms / 3_600_000)} h` : `${rounded(ms / 86_400_000)} d`;
}

export const COUNT: Unit = {
  steps: COUNT_STEPS,
  format: (value) => value.toLocaleString("en"),
  formatTick: compact.format,
};
export const DURATION: Unit = {
  steps: DURATION_STEPS,
  format: formatDuration,
  formatTick: (ms) => (ms ? formatDuration(ms) : "0"),
};

/** Round values from zero to at least `highest`. */
export function ticksTo(highest: number, { steps }: Unit): number[] {
  const last = steps.at(-1) ?? 1;
  const step = steps.find((it) => it * MAX_STEPS >= highest) ?? last * Math.ceil(highest / last / MAX_STEPS);
  return Array.from({ length: Math.max(1, Math.ceil(highest / step)) + 1 }, (_, index) => index * step);
}

const clock = new Intl.DateTimeFormat(undefined, { hour: "numeric", minute: "2-digit" });
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const moment = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
});

/** Buckets need not begin at the reader's midnight, so even a day's is given with its hours. */
export const formatPeriod = (at: string, seconds: number) =>
  moment.formatRange(Date.parse(at), Date.parse(at) + seconds * 1000);

/** At most `room` evenly spaced labels for the time axis. */
export function timeLabels(times: string[], bucketSeconds: number, room: number) {
  const byDay = times.length * bucketSeconds > 2 * 86_400;
  const perDay = byDay ? Math.max(1, Math.round(86_400 / bucketSeconds)) : 1;
  const every = Math.ceil(times.length / Math.max(1, room) / perDay) * perDay;
  return times.flatMap((at, index) =>
    index % every === Math.floor(every / 2) ? { index, text: (byDay ? day : clock).format(Date.parse(at)) } : [],
  );
}
