import type { OperatorLine } from "@switchboard/shared/contract/admin";
import { useId, useRef, useState } from "preact/hooks";
import { api } from "../../lib/api.ts";
import { useAction } from "../../lib/hooks.ts";
import { Checkbox, Dialog, Field, Form, toast } from "../../ui/index.ts";
import { FormEnd, PASTED, useValues } from "../senders/form.tsx";
import { useAppSearch } from "./use-app-search.ts";

const LABELS = { url: "The address", password: "The password", app: "The app" };

export function ConnectLine({
  again,
  onConnected,
  onClose,
}: {
  again?: OperatorLine;
  onConnected(): Promise<void>;
  onClose(): void;
}) {
  const { values, bind } = useValues({ url: "", password: "", app: again?.app ?? "" });
  const [shared, setShared] = useState(again?.kind === "shared");
  const [canStart, setCanStart] = useState(again?.can_start ?? false);
  const search = useAppSearch(values.app);
  // The last list stands while the next loads, or a quick Enter would find the chosen app gone.
  const found = useRef(search.items);
  if (!search.loading) found.current = search.items;
  const matches = found.current.filter(({ status }) => status !== "deleted");
  const listId = useId();
  const typed = values.app.trim();
  const named = matches.filter(({ app }) => app.id === typed || app.name.toLowerCase() === typed.toLowerCase());
  const chosen = named.length === 1 ? named[0]?.app : undefined;

  const connect = useAction(async () => {
    // The relay may turn out to be a line that the app has, whose setting an empty form must not take away.
    const can_start = again ? canStart : canStart || undefined;
    const owner = shared ? {} : { app: chosen?.id ?? typed, can_start };
    const line = await api.post<OperatorLine>("/operator/lines", {
      url: values.url,
      password: values.password,
      ...owner,
    });
    await onConnected();
    toast(`${line.display_name} is connected`);
    onClose();
  });

  return (
    <Dialog title={again ? `Reconnect ${again.display_name}` : "Connect an iMessage line"} onClose={onClose}>
      <ol class="sender-steps">
        <li>
          On a Mac signed in to Messages, install{" "}
          <a href="https://bluebubbles.app" target="_blank" rel="noreferrer">
            BlueBubbles Server
          </a>{" "}
          and set its password.
        </li>
        <li>For more than text and files, turn on its Private API.</li>
      </ol>
      <Form onSubmit={connect.run}>
        <Field label="Relay address" hint="The password travels in every URL, so use HTTPS or a private network.">
          <input {...PASTED} {...bind("url")} placeholder="https://mac.example.com" autofocus />
        </Field>
        <Field label="Relay password">
          <input {...PASTED} {...bind("password")} type="password" />
        </Field>
        <Checkbox
          label="Share it as a sandbox line"
          hint="People join any app on it, in test mode."
          checked={shared}
          onChange={setShared}
        />
        {!shared && (
          <>
            <Field
              label="App"
              hint={
                chosen ? `The line goes to ${chosen.name}.` : "Type a name and choose from the list, or paste an ID."
              }
            >
              <input {...PASTED} {...bind("app")} list={listId} />
            </Field>
            <datalist id={listId}>
              {matches.map(({ app }) => (
                <option key={app.id} value={app.id}>
                  {app.name}
                </option>
              ))}
            </datalist>
            <Checkbox
              label="Let it start conversations"
              hint="Apple may block an account that writes to strangers."
              checked={canStart}
              onChange={setCanStart}
            />
          </>
        )}
        <FormEnd action="Connect" state={connect} labels={LABELS} onCancel={onClose} />
      </Form>
    </Dialog>
  );
}
