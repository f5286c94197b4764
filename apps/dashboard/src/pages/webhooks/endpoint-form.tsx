import type { EventType } from "@switchboard/shared/contract/events";
import type { WebhookEndpoint } from "@switchboard/shared/contract/webhooks";
import { useState } from "preact/hooks";
import { useApp } from "../../lib/context.ts";
import { useAction } from "../../lib/hooks.ts";
import { bindValue, Checkbox, Dialog, Field, Form, FormEnd } from "../../ui/index.ts";
import { EVENT_TYPES } from "../event-types.ts";

type TextField = "url" | "description" | "ack_timeout_seconds" | "merge_window_ms";

interface Props {
  /** The one to edit. */
  endpoint?: WebhookEndpoint;
  onSaved(saved: WebhookEndpoint & { secret?: string }): void;
  onClose(): void;
}

export function EndpointForm({ endpoint, onSaved, onClose }: Props) {
  const { v1 } = useApp();
  // Only what was touched is kept and sent. The rest follows the endpoint, whoever changes it meanwhile.
  const [typed, setTyped] = useState<Partial<Record<TextField, string>>>({});
  const [ticked, setTicked] = useState<Partial<Record<EventType, boolean>>>({});
  const isTaken = (type: EventType, of = endpoint) =>
    ticked[type] ?? of?.events.includes(type) ?? type !== "conversation.window_closing";
  const bind = (name: TextField) =>
    bindValue(String(typed[name] ?? endpoint?.[name] ?? ""), (value) => setTyped((old) => ({ ...old, [name]: value })));
  const numberIn = (name: TextField) => (typed[name] === undefined ? undefined : Number(typed[name]));

  const save = useAction(async () => {
    const path = `/webhook_endpoints/${endpoint?.id}`;
    const current = endpoint && (await v1.get<WebhookEndpoint>(path));
    const events = EVENT_TYPES.filter((type) => isTaken(type, current));
    if (events.length === 0) throw new Error("Choose at least one type of event.");
    const body = {
      url: typed.url?.trim(),
      events: endpoint && Object.keys(ticked).length === 0 ? undefined : events,
      description: typed.description?.trim(),
      ack_timeout_seconds: numberIn("ack_timeout_seconds"),
      merge_window_ms: numberIn("merge_window_ms"),
    };
    onSaved(
      await (endpoint ? v1.patch<WebhookEndpoint>(path, body) : v1.post<WebhookEndpoint>("/webhook_endpoints", body)),
    );
  });

  return (
    <Dialog title={endpoint ? "Edit endpoint" : "Add an endpoint"} wide onClose={onClose}>
      <Form action={save}>
        <Field
          label="URL"
          name="url"
          hint="Each event is posted here. A JSON answer with a reply field is sent to the person."
        >
          <input
            required
            inputMode="url"
            autocapitalize="off"
            spellcheck={false}
            placeholder="https://example.com/webhook"
            {...bind("url")}
          />
        </Field>
        <Field label="Description (optional)" name="description">
          <input maxLength={500} {...bind("description")} />
        </Field>
        <div class="grid">
          <Field
            label="Wait for an ack (seconds)"
            name="ack_timeout_seconds"
            hint="A 202 holds the conversation until your agent acknowledges the turn. Empty is off."
          >
            <input type="number" min={0} max={600} {...bind("ack_timeout_seconds")} />
          </Field>
          <Field
            label="Merge window (ms)"
            name="merge_window_ms"
            hint="Messages less than this apart are delivered together. Empty is off."
          >
            <input type="number" min={0} max={60_000} {...bind("merge_window_ms")} />
          </Field>
        </div>
        <fieldset class="hook-types">
          <legend>Events</legend>
          {EVENT_TYPES.map((type) => (
            <Checkbox
              key={type}
              label={type}
              checked={isTaken(type)}
              onChange={(on) => setTicked({ ...ticked, [type]: on })}
            />
          ))}
        </fieldset>
        <FormEnd label={endpoint ? "Save" : "Create endpoint"} onCancel={onClose} />
      </Form>
    </Dialog>
  );
}
