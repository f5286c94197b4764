import { useEffect } from "preact/hooks";

// A change of control logs no event, so the part of the page that makes one tells the others.
const changes = new EventTarget();

export const announceQueueChange = () => void changes.dispatchEvent(new Event("change"));

export function useQueueChanges(listener: () => unknown): void {
  useEffect(() => {
    changes.addEventListener("change", listener);
    return () => changes.removeEventListener("change", listener);
  }, [listener]);
}
