/** What the benchmark tells each process of a baseline. */
export interface Settings {
  telegramUrl: string;
  botTokens: string[];
  /** With an agent the baseline echoes. Without one it takes HTTP sends. */
  agentUrl?: string | undefined;
  port: number;
}

export interface StackSettings extends Settings {
  databaseUrl: string;
  redisUrl: string;
}

/** Runs one process of a baseline: reports when it is ready, and never outlives the benchmark. */
export async function runProcess<Given extends Settings>(start: (settings: Given) => Promise<void>): Promise<void> {
  process.once("disconnect", () => process.exit());
  await start(JSON.parse(process.env.BASELINE_SETTINGS ?? ""));
  process.send?.("ready");
}
