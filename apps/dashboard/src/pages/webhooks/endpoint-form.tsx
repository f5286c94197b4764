import type { WebhookEndpoint } from "@switchboard/shared/contract/webhooks";
import { useState } from "preact/hooks";
import { useApp } from "../../lib/context.ts";
import { useAction } from "../../lib/hooks.ts";
import { Button, Checkbox, Dialog, ErrorNote, Field, Form } from "../../ui/index.ts";
import { EVENT_TYPES } from "../event-types.ts";

interface Props {
  /** The one to edit. */
  endpoint?: WebhookEndpoint;
  onSaved(saved: WebhookEndpoint & { secret?: string }): void;
  onClose(): void;
}

export function EndpointForm({ endpoint, onSaved, onClose }: Props) {
  const { v1 } = useApp();
  const [url, setUrl] = useState(endpoint?.url ?? "");
  const [description, setDescription] = useState(endpoint?.description ?? "");
  const [events, setEvents] = useState(
    endpoint?.events ?? EVENT_TYPES.filter((type) => type !== "conversation.window_closing"),
  );
  const [ackTimeout, setAckTimeout] = useState(String(endpoint?.ack_timeout_seconds ?? ""));
  const [mergeWindow, setMergeWindow] = useState(String(endpoint?.merge_window_ms ?? ""));
  const save = useAction(async () => {
    if (events.length === 0) throw new Error("Choose at least one type of event.");
    const body = {
      url: url.trim(),
      events,
      description: description.trim(),
      ack_timeout_seconds: Number(ackTimeout),
      merge_window_ms: Number(mergeWindow),
    };
    if (!endpoint)
      return onSaved(await v1.post("/webhook_endpoints", { ...body, description: body.description || undefined }));
    // Naming the URL retries everything that waits, so an unchanged one is left out.
    onSaved(
      await v1.patch(`/webhook_endpoints/${endpoint.id}`, {
        ...body,
        url: body.url === endpoint.url ? undefined : body.url,
      }),
    );
  });
  return (
    <Dialog title={endpoint ? "Edit endpoint" : "Add an endpoint"} wide onClose={onClose}>
      <Form onSubmit={save.run}>
        <Field label="URL" hint="Each event is posted here. A JSON answer with a reply field is sent to the person.">
          <input
            required
            inputMode="url"
            autocapitalize="off"
            spellcheck={false}
            placeholder="https://example.com/webhook"
            value={url}
            onInput={(event) => setUrl(event.currentTarget.value)}
          />
        </Field>
        <Field label="Description (optional)">
          <input maxLength={500} value={description} onInput={(event) => setDescription(event.currentTarget.value)} />
        </Field>
        <div class="grid">
          <Field
            label="Wait for an ack (seconds)"
            hint="A 202 holds the conversation until your agent acknowledges the turn. Empty is off."
          >
            <input
              type="number"
              min={0}
              max={600}
              value={ackTimeout}
              onInput={(event) => setAckTimeout(event.currentTarget.value)}
            />
          </Field>
          <Field label="Merge window (ms)" hint="Messages less than this apart are delivered together. Empty is off.">
            <input
              type="number"
              min={0}
              max={60_000}
              value={mergeWindow}
              onInput={(event) => setMergeWindow(event.currentTarget.value)}
            />
          </Field>
        </div>
        <fieldset class="hook-types">
          <legend>Events</legend>
          {EVENT_TYPES.map((type) => (
            <Checkbox
              key={type}
              label={type}
              checked={events.includes(type)}
              onChange={(on) => setEvents(on ? [...events, type] : events.filter((each) => each !== type))}
            />
          ))}
        </fieldset>
        <ErrorNote error={save.error} />
        <div class="actions">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" busy={save.busy}>
            {endpoint ? "Save" : "Create endpoint"}
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}
