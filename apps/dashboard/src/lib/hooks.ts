import { useEffect, useRef, useState } from "preact/hooks";
import { refresh } from "./queries.ts";

const TYPING_PAUSE_MS = 200;

export interface Action<Args extends unknown[] = []> {
  busy: boolean;
  error?: Error;
  run(...args: Args): Promise<void>;
}

/** A write: whether it is under way, and why it failed. It is busy until the page shows its effect, and ignores a second `run` meanwhile. */
export function useAction<Args extends unknown[]>(act: (...args: Args) => Promise<unknown>): Action<Args> {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  const running = useRef(false);
  async function run(...args: Args) {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    try {
      await act(...args);
      await refresh();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: error as Error });
      void refresh();
    }
    running.current = false;
  }
  return { ...state, run };
}

/** What is being typed, once the typing pauses. */
export function useSettled(typed: string): string {
  const [settled, setSettled] = useState(typed.trim());
  useEffect(() => {
    const timer = setTimeout(() => setSettled(typed.trim()), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return settled;
}

/** Single keys that act anywhere on the page, except in a field or a dialog. */
export function useKeys(actions: Record<string, () => unknown>): void {
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      const act = actions[event.key];
      const isTaken = (event.target as Element).closest("input, textarea, select, dialog");
      if (!act || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      act();
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });
}
