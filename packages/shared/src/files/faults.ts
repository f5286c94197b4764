import { perRuntime } from "../metrics/common.ts";

/** Counts the faults of our own that make a file wait. */
export const fileFaults = perRuntime(({ metrics }) => {
  const faults = metrics.counter("switchboard_file_faults_total", "Faults of ours that held up a file.", "during");
  return { upload: faults.of("upload"), receive: faults.of("receive"), read: faults.of("read") };
});
