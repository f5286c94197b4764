import type { OperatorLine } from "@switchboard/shared/contract/admin";
import { useId, useRef, useState } from "preact/hooks";
import { api } from "../../lib/api.ts";
import { Checkbox, Dialog, Field, Form, toast } from "../../ui/index.ts";
import { useAppSearch } from "../lists.ts";
import { ConnectEnd, PASTED, useConnect, useValues } from "../senders/form.tsx";

export function ConnectLine({ again, onClose }: { again?: OperatorLine; onClose(): void }) {
  const { values, bind } = useValues({ url: "", password: "", app: again?.app ?? "" });
  const [shared, setShared] = useState(again?.kind === "shared");
  const [canStart, setCanStart] = useState<boolean>();
  const search = useAppSearch(values.app);
  // The last list stands while the next loads, or a quick Enter would find the chosen app gone.
  const found = useRef(search.items);
  if (!search.loading) found.current = search.items;
  const matches = found.current.filter(({ status }) => status !== "deleted");
  const listId = useId();
  const typed = values.app.trim();
  const named = matches.filter(({ app }) => app.id === typed || app.name.toLowerCase() === typed.toLowerCase());
  const chosen = named.length === 1 ? named[0]?.app : undefined;

  const connect = useConnect([values, shared], async (take_over) => {
    // Only a box that was touched is sent, so that the line otherwise keeps its setting.
    const owner = shared ? {} : { app: chosen?.id ?? typed, can_start: canStart };
    const line = await api.post<OperatorLine>("/operator/lines", {
      url: values.url,
      password: values.password,
      ...owner,
      take_over,
      // A line that moves to another app becomes a sender of that app.
      restores: again && again.app === (shared ? undefined : (chosen?.id ?? typed)) ? again.id : undefined,
    });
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
      <Form action={connect}>
        <Field
          label="Relay address"
          name="url"
          hint="The password travels in every URL, so use HTTPS or a private network."
        >
          <input {...PASTED} {...bind("url")} placeholder="https://mac.example.com" autofocus />
        </Field>
        <Field label="Relay password" name="password">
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
              name="app"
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
              checked={canStart ?? again?.can_start ?? false}
              onChange={setCanStart}
            />
          </>
        )}
        <ConnectEnd asks={connect.asks} onCancel={onClose} />
      </Form>
    </Dialog>
  );
}
