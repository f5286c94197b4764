import type { OperatorLine } from "@switchboard/shared/contract/admin";
import { MessageCircle, Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../../lib/api.ts";
import { useAll } from "../../lib/queries.ts";
import { Button, Card, Empty, Loaded, PageHeader } from "../../ui/index.ts";
import { Disconnect, SenderCard } from "../senders/sender-card.tsx";
import { ConnectLine } from "./connect-line.tsx";

export function LinesPage() {
  const lines = useAll<OperatorLine>(api.url("/operator/lines"));
  const [connecting, setConnecting] = useState<{ again?: OperatorLine }>();
  const [leaving, setLeaving] = useState<OperatorLine>();
  return (
    <>
      <PageHeader
        title="iMessage lines"
        description="Each is an Apple Account on a Mac that runs the BlueBubbles relay."
        actions={
          <Button variant="primary" icon={Plus} onClick={() => setConnecting({})}>
            Connect a line
          </Button>
        }
      />
      <Loaded query={lines}>
        {(list) =>
          list.length === 0 ? (
            <Card>
              <Empty icon={MessageCircle} title="No lines yet">
                Give a line to one app, or share it with all of them as a sandbox.
              </Empty>
            </Card>
          ) : (
            list.map((line) => (
              <SenderCard
                key={line.id}
                sender={line}
                canMend
                facts={{
                  App: line.app ? <code>{line.app}</code> : "Shared sandbox line",
                  Writes:
                    line.status === "active" && (line.can_start ? "Replies, and starts conversations" : "Replies only"),
                }}
                actions={
                  <>
                    <Button small onClick={() => setConnecting({ again: line })}>
                      Reconnect
                    </Button>
                    {line.status !== "banned" && (
                      <Button small onClick={() => setLeaving(line)}>
                        Disconnect
                      </Button>
                    )}
                  </>
                }
              />
            ))
          )
        }
      </Loaded>
      {connecting && <ConnectLine {...connecting} onClose={() => setConnecting(undefined)} />}
      {leaving && (
        <Disconnect
          sender={leaving}
          disconnect={() => api.delete(`/operator/lines/${leaving.id}`)}
          onClose={() => setLeaving(undefined)}
        />
      )}
    </>
  );
}
