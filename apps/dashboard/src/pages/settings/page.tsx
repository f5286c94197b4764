import type { App } from "@switchboard/shared/contract/resources";
import { useState } from "preact/hooks";
import { api } from "../../lib/api.ts";
import { useApp } from "../../lib/context.ts";
import { useAction } from "../../lib/hooks.ts";
import { refresh } from "../../lib/queries.ts";
import { navigate } from "../../lib/router.ts";
import {
  Button,
  bindValue,
  Card,
  Checkbox,
  Confirm,
  Facts,
  Field,
  Form,
  FormEnd,
  PageHeader,
  Time,
  toast,
} from "../../ui/index.ts";
import { AllowanceCard } from "./allowance.tsx";

const SETTINGS: { name: Exclude<keyof App["settings"], "opt_out_words">; label: string; hint: string }[] = [
  { name: "auto_read", label: "Mark messages as read", hint: "As soon as they arrive, on channels that show it." },
  {
    name: "transcription",
    label: "Transcribe voice notes",
    hint: "Adds a transcript, if the operator has set up a transcription service.",
  },
  { name: "inbound_edits", label: "Report edits", hint: "A message that a person edits arrives again, with edit_of." },
  {
    name: "window_closing",
    label: "Warn before a window closes",
    hint: "Logs conversation.window_closing an hour before WhatsApp's 24 hours end.",
  },
];

export function SettingsPage() {
  const { app, can } = useApp();
  return (
    <>
      <PageHeader title="Settings" description="These hold in both test and live mode." />
      <General />
      <AllowanceCard />
      <Card title="Details">
        <Facts
          of={{
            "App ID": <code>{app.id}</code>,
            "Join code": <code>{app.sandbox_join_code}</code>,
            "API version": app.api_version,
            Created: <Time at={app.created_at} exact />,
          }}
        />
      </Card>
      {can("own") && <Deletion />}
    </>
  );
}

function General() {
  const { app, v1 } = useApp();
  const [name, setName] = useState<string>();
  // Only what was touched is sent, so that a change the agent made meanwhile stays.
  const [changed, setChanged] = useState<Partial<App["settings"]>>({});
  const [words, setWords] = useState<string>();
  const save = useAction(async () => {
    const opt_out_words = words?.split("\n").flatMap((word) => word.trim() || []);
    await v1.patch("/app", { name, settings: { ...changed, opt_out_words } });
    await refresh();
    setName(undefined);
    setChanged({});
    setWords(undefined);
    toast("Settings saved");
  });
  return (
    <Card title="General">
      <Form action={save}>
        <Field label="Name" name="name">
          <input required maxLength={80} {...bindValue(name ?? app.name, setName)} />
        </Field>
        {SETTINGS.map(({ name, ...words }) => (
          <Checkbox
            key={name}
            {...words}
            checked={changed[name] ?? app.settings[name] ?? false}
            onChange={(on) => setChanged({ ...changed, [name]: on })}
          />
        ))}
        <Field
          label="Opt-out words"
          name="settings.opt_out_words"
          hint="Whoever sends just one of these gets only direct answers from then on. Write one on each line."
        >
          <textarea rows={3} {...bindValue(words ?? app.settings.opt_out_words?.join("\n") ?? "", setWords)} />
        </Field>
        <FormEnd label="Save changes" />
      </Form>
    </Card>
  );
}

function Deletion() {
  const { app } = useApp();
  const [asking, setAsking] = useState(false);
  async function remove() {
    await api.delete(`/apps/${app.id}`);
    navigate("/apps");
    toast("App deleted");
  }
  return (
    <Card title="Delete this app">
      <p class="muted">Its keys stop working, its senders are disconnected and its webhooks are removed.</p>
      <div class="row">
        <Button variant="danger" onClick={() => setAsking(true)}>
          Delete app…
        </Button>
      </div>
      {asking && (
        <Confirm title={`Delete ${app.name}?`} action="Delete app" onConfirm={remove} onClose={() => setAsking(false)}>
          This ends the app in both test and live mode, and cannot be undone.
        </Confirm>
      )}
    </Card>
  );
}
