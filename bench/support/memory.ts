import { readdirSync, readFileSync, writeFileSync } from "node:fs";

const megabytesIn = (file: string, field: string) =>
  Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(readFileSync(file, "utf8"))?.[1]) / 1024;

/** A process's resident memory, in MB. Like the rest of this file it needs Linux. */
export const residentMb = (pid: number | undefined) => megabytesIn(`/proc/${pid}/status`, "VmRSS");

/** Gives a process's highest resident memory since this call, in MB. */
export function peakMbSince(pid: number | undefined): () => number {
  writeFileSync(`/proc/${pid}/clear_refs`, "5");
  return () => megabytesIn(`/proc/${pid}/status`, "VmHWM");
}

/** The proportional set size (PSS) of a process and all below it, in MB: a page that they share counts once. */
export function familyMb(root: number): number {
  const parents = readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => ({ pid: Number(pid), parent: unlessEnded(() => parentOf(pid)) }));
  const total = (pid: number): number =>
    parents.filter(({ parent }) => parent === pid).reduce((sum, child) => sum + total(child.pid), proportionalMb(pid));
  return total(root);
}

/** For the children of a Node process. Its own PSS would be too low, since it shares Node's code with the benchmark. */
export const descendantsMb = (root: number) => familyMb(root) - proportionalMb(root);

const proportionalMb = (pid: number) => unlessEnded(() => megabytesIn(`/proc/${pid}/smaps_rollup`, "Pss"));

const parentOf = (pid: string) => Number(/^PPid:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]);

function unlessEnded(read: () => number): number {
  try {
    return read();
  } catch (error) {
    if (["ENOENT", "ESRCH"].includes((error as NodeJS.ErrnoException).code ?? "")) return 0;
    throw error;
  }
}
