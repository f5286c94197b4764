import { useEffect, useRef } from "preact/hooks";

const SPACING_MS = 700;
const IDLE_MS = 5000;

/**
 * Calls `refresh` soon after the returned function is, one at a time however busy the app. It also runs every few
 * seconds, since some changes (a queued send, an edit, a webhook attempt) make no event, and that mends a failed read.
 */
export function useRefresh(refresh: () => Promise<unknown>, idleMs = IDLE_MS): () => void {
  const state = useRef({ refresh, wanted: false, running: false, gone: false }).current;
  state.refresh = refresh;

  async function ask() {
    state.wanted = true;
    if (state.running) return;
    state.running = true;
    while (state.wanted && !state.gone) {
      state.wanted = false;
      await state.refresh().catch(() => undefined);
      await new Promise((resolve) => setTimeout(resolve, SPACING_MS));
    }
    state.running = false;
  }

  useEffect(() => {
    const timer = setInterval(() => document.hidden || ask(), idleMs);
    return () => {
      clearInterval(timer);
      state.gone = true;
    };
  }, []);
  return () => void ask();
}
