import { existsSync, readdirSync, readFileSync } from "node:fs";

const MS_PER_TICK = 10;

function readProcesses() {
  // Elsewhere than on Linux there are no figures.
  const pids = existsSync("/proc/self/stat") ? readdirSync("/proc").filter((name) => /^\d+$/.test(name)) : [];
  return pids.flatMap((pid) => {
    try {
      const fields = readFileSync(`/proc/${pid}/stat`, "utf8")
        .replace(/^.*\) /s, "")
        .split(" ")
        .map(Number);
      const [user = 0, system = 0, childrenUser = 0, childrenSystem = 0] = fields.slice(11);
      return { pid: Number(pid), parent: fields[1], own: user + system, reaped: childrenUser + childrenSystem };
    } catch {
      return [];
    }
  });
}

/** Gives the ms of CPU that each process, with its children, and this one alone have used since this call. */
export function cpuSince(pids: Record<string, number>): () => Record<string, number> {
  function read() {
    const processes = readProcesses();
    const ticksOf = (root: number) =>
      processes
        .filter(({ pid, parent }) => pid === root || parent === root)
        .reduce((sum, it) => sum + it.own + it.reaped, 0);
    const { user, system } = process.cpuUsage();
    const others = processes.length > 0 ? Object.entries(pids) : [];
    return new Map([
      ...others.map(([name, pid]) => [name, ticksOf(pid) * MS_PER_TICK] as const),
      ["mocks", (user + system) / 1000],
    ]);
  }
  const before = read();
  return () => Object.fromEntries([...read()].map(([name, ms]) => [name, ms - (before.get(name) ?? 0)]));
}
