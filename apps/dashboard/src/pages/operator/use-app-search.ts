import type { OperatorApp } from "@switchboard/shared/contract/admin";
import { useEffect, useState } from "preact/hooks";
import { api } from "../../lib/api.ts";
import { usePaged } from "../../lib/hooks.ts";

const TYPING_PAUSE_MS = 200;

/** The apps that match what is being typed, asked for once the typing pauses. */
export function useAppSearch(typed: string) {
  const [q, setQ] = useState(typed.trim());
  useEffect(() => {
    const timer = setTimeout(() => setQ(typed.trim()), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return usePaged<OperatorApp>((last) => api.get("/operator/apps", { q, after: last?.app.id }), [q]);
}
