import { useState } from "preact/hooks";
import { ApiError } from "../../lib/api.ts";
import { useAction } from "../../lib/hooks.ts";
import { bindValue, FormEnd, Note } from "../../ui/index.ts";

/** A form's text values, and the props that tie an input to one of them. */
export function useValues<Name extends string>(initial: Record<Name, string>) {
  const [values, setValues] = useState(initial);
  const bind = (name: Name) => bindValue(values[name], (value) => setValues((old) => ({ ...old, [name]: value })));
  return { values, bind };
}

/** For what is pasted from elsewhere, which the browser should neither remember nor correct. */
export const PASTED = {
  required: true,
  autocomplete: "off",
  autocapitalize: "none",
  spellcheck: false,
  class: "mono",
} as const;

/** Connects a sender. If another app holds it, the form asks first, and a second submit of the same `values` takes it. */
export function useConnect(values: object, connect: (takeOver: boolean) => Promise<unknown>) {
  const [askedAbout, setAskedAbout] = useState<string>();
  const asks = askedAbout === JSON.stringify(values);
  const action = useAction(() =>
    connect(asks).catch((error) => {
      if (!(error instanceof ApiError) || error.error.channel_code !== "sender_in_use") throw error;
      setAskedAbout(JSON.stringify(values));
    }),
  );
  return { ...action, asks };
}

export function ConnectEnd({ asks, onCancel }: { asks: boolean; onCancel(): void }) {
  return (
    <>
      {asks && (
        <Note tone="danger">
          Another app is using this sender. If you take it, that app stops receiving and sending on it.
        </Note>
      )}
      <FormEnd label={asks ? "Take it from that app" : "Connect"} onCancel={onCancel} />
    </>
  );
}
