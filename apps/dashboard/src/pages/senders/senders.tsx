import { CHANNEL_FACTS, CHANNEL_NAMES } from "@switchboard/shared/contract/channels";
import type { Sender } from "@switchboard/shared/contract/resources";
import { Plus, RadioTower } from "lucide-preact";
import { useState } from "preact/hooks";
import { useApp, useSession } from "../../lib/context.ts";
import { Button, Card, CopyField, Empty, Link, Loaded, Note, PageHeader } from "../../ui/index.ts";
import { useSenders } from "../lists.ts";
import { AccessSwitch } from "./access.tsx";
import { Connect } from "./connect.tsx";
import { GroupSettings } from "./groups.tsx";
import { Disconnect, SenderCard } from "./sender-card.tsx";

export function SendersPage() {
  return useApp().mode === "live" ? <OwnSenders /> : <SandboxSenders />;
}

function SandboxSenders() {
  const { app } = useApp();
  const senders = useSenders();
  return (
    <>
      <PageHeader
        title="Senders"
        description="In test mode, people reach your app by joining it on a shared sandbox sender."
      />
      <Loaded query={senders}>
        {(list) =>
          list.length === 0 ? (
            <Card>
              <Empty icon={RadioTower} title="This server has no sandbox sender">
                Its operator can add one by setting <code>TELEGRAM_SANDBOX_TOKEN</code>.
              </Empty>
            </Card>
          ) : (
            list.map((sender) => (
              <SenderCard
                key={sender.id}
                sender={sender}
                canMend={false}
                actions={
                  <a class="button small" href={sender.address.link} target="_blank" rel="noreferrer">
                    Open chat
                  </a>
                }
              >
                <div class="grid">
                  <div class="sender-way">
                    <h3>Share this link</h3>
                    <CopyField label="join link" value={sender.address.link} />
                  </div>
                  <div class="sender-way">
                    <h3>Or have them send</h3>
                    <CopyField label="join message" value={`join ${sender.join_code}`} />
                  </div>
                </div>
              </SenderCard>
            ))
          )
        }
      </Loaded>
      <Note tone="neutral">
        <p>
          A person is joined to one app at a time. To use a bot or number of your own,{" "}
          <Link to={`/apps/${app.id}/live/senders`}>connect it in live mode</Link>.
        </p>
      </Note>
    </>
  );
}

function OwnSenders() {
  const { v1 } = useApp();
  const { channels, user } = useSession();
  const senders = useSenders();
  const [connecting, setConnecting] = useState<{ channel: Sender["channel"]; again?: Sender }>();
  const [leaving, setLeaving] = useState<Sender>();
  const off = Object.keys(CHANNEL_FACTS).filter(
    (name): name is Sender["channel"] => !channels.some((on) => on === name),
  );

  const actionsFor = (sender: Sender) => (
    <>
      {CHANNEL_FACTS[sender.channel].form && channels.includes(sender.channel) && (
        <Button small onClick={() => setConnecting({ channel: sender.channel, again: sender })}>
          Reconnect
        </Button>
      )}
      {sender.status !== "banned" && (
        <Button small onClick={() => setLeaving(sender)}>
          Disconnect
        </Button>
      )}
    </>
  );

  return (
    <>
      <PageHeader
        title="Senders"
        description="The bots, numbers and lines that your app speaks through."
        actions={[...channels].reverse().map((channel) => {
          const { form } = CHANNEL_FACTS[channel];
          const variant = channel === channels[0] ? "primary" : undefined;
          return (
            form && (
              <Button key={channel} variant={variant} icon={Plus} onClick={() => setConnecting({ channel })}>
                {form.button}
              </Button>
            )
          );
        })}
      />
      <Loaded query={senders}>
        {(list) =>
          list.length === 0 ? (
            <Card>
              <Empty icon={RadioTower} title="No senders yet">
                Connect a Telegram bot to go live. All it takes is the bot's token.
              </Empty>
            </Card>
          ) : (
            list.map((sender) => (
              <SenderCard
                key={sender.id}
                sender={sender}
                canMend={CHANNEL_FACTS[sender.channel].form !== undefined}
                actions={actionsFor(sender)}
                facts={{
                  Link: (
                    <a href={sender.address.link} target="_blank" rel="noreferrer">
                      {sender.address.link}
                    </a>
                  ),
                  Writes: sender.status === "active" && !sender.can_start && "Replies only",
                }}
              >
                <AccessSwitch sender={sender} />
                <GroupSettings sender={sender} />
              </SenderCard>
            ))
          )
        }
      </Loaded>
      <p class="hint">
        {user?.is_operator ? (
          <>
            Connect an iMessage line under <Link to="/operator/lines">Lines</Link>.
          </>
        ) : (
          "For an iMessage line, ask this server's operator."
        )}
        {off.map((channel) => (
          <span key={channel}>
            {" "}
            {CHANNEL_NAMES[channel]} is off until the operator sets <code>{CHANNEL_FACTS[channel].enabledBy}=true</code>
            .
          </span>
        ))}
      </p>
      {connecting && <Connect {...connecting} onClose={() => setConnecting(undefined)} />}
      {leaving && (
        <Disconnect
          sender={leaving}
          disconnect={() => v1.delete(`/senders/${leaving.id}`)}
          onClose={() => setLeaving(undefined)}
        />
      )}
    </>
  );
}
