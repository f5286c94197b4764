import type { WebhookEndpoint } from "@switchboard/shared/contract/webhooks";
import { useState } from "preact/hooks";
import { useApp } from "../../lib/context.ts";
import { useAction } from "../../lib/hooks.ts";
import { navigate } from "../../lib/router.ts";
import { Badge, Button, Card, Confirm, ErrorNote, Facts, Time, toast } from "../../ui/index.ts";
import { EndpointForm } from "./endpoint-form.tsx";
import { RotateDialog } from "./secret.tsx";
import { EndpointStatus } from "./status.tsx";

export function EndpointCard({ endpoint }: { endpoint: WebhookEndpoint }) {
  const { v1, to } = useApp();
  const [dialog, setDialog] = useState<"edit" | "rotate" | "delete">();
  const close = () => setDialog(undefined);
  const path = `/webhook_endpoints/${endpoint.id}`;
  const isEnabled = endpoint.status === "enabled";
  const toggle = useAction(() => v1.patch(path, { status: isEnabled ? "disabled" : "enabled" }));

  async function remove() {
    await v1.delete(path);
    navigate(to("webhooks"));
    toast("Endpoint deleted");
  }

  function saved() {
    close();
    toast("Endpoint saved");
  }

  return (
    <>
      <Card
        title={endpoint.url}
        description={endpoint.description}
        actions={
          <>
            <Button small onClick={() => setDialog("edit")}>
              Edit
            </Button>
            <Button small busy={toggle.busy} onClick={() => toggle.run()}>
              {isEnabled ? "Disable" : "Enable"}
            </Button>
            <Button small onClick={() => setDialog("rotate")}>
              Rotate secret
            </Button>
            <Button small onClick={() => setDialog("delete")}>
              Delete
            </Button>
          </>
        }
      >
        <ErrorNote error={toggle.error} />
        <Facts
          of={{
            Status: <EndpointStatus endpoint={endpoint} />,
            Id: <code>{endpoint.id}</code>,
            Created: <Time at={endpoint.created_at} exact />,
            "Waits for an ack": endpoint.ack_timeout_seconds && `${endpoint.ack_timeout_seconds} s`,
            "Merge window": endpoint.merge_window_ms && `${endpoint.merge_window_ms} ms`,
            Events: (
              <div class="row">
                {endpoint.events.map((type) => (
                  <Badge key={type}>{type}</Badge>
                ))}
              </div>
            ),
          }}
        />
      </Card>
      {dialog === "edit" && <EndpointForm endpoint={endpoint} onSaved={saved} onClose={close} />}
      {dialog === "rotate" && <RotateDialog endpoint={endpoint.id} onClose={close} />}
      {dialog === "delete" && (
        <Confirm title="Delete this endpoint?" action="Delete endpoint" onConfirm={remove} onClose={close}>
          It gets no more events, and its waiting deliveries fail. This cannot be undone.
        </Confirm>
      )}
    </>
  );
}
