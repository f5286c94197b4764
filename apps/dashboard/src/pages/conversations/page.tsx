import { Bell, BellRing, MessageCircle } from "lucide-preact";
import { useState } from "preact/hooks";
import { notifies } from "../../lib/stash.ts";
import { Button, Empty, PageHeader, toast } from "../../ui/index.ts";
import { Chat } from "./chat.tsx";
import { Inbox } from "./inbox.tsx";
import type { ListPage } from "./rows.tsx";
import "./panes.css";
import "./messages.css";

export const ConversationsPage = ({ id }: { id?: string }) => <Panes page="conversations" id={id} />;

/** The conversations that are under a person's control, or whose turn has failed. */
export const QueuePage = ({ id }: { id?: string }) => <Panes page="queue" id={id} />;

function Panes({ page, id }: { page: ListPage; id?: string }) {
  return (
    <>
      <div class={id && "chat-title-open"}>
        <PageHeader
          title={page === "queue" ? "Queue" : "Conversations"}
          actions={page === "queue" && <NotifySwitch />}
        />
      </div>
      <div class={`card chat-panes ${id ? "chat-has-open" : ""}`}>
        <Inbox page={page} />
        {id ? (
          <Chat key={id} page={page} id={id} />
        ) : (
          <div class="chat-pane chat-none">
            <Empty icon={MessageCircle} title="No conversation is open">
              Choose one to follow it live, to reply, or to take over from your agent.
              <span class="chat-keys">
                <kbd>J</kbd> <kbd>K</kbd> next and previous · <kbd>R</kbd> reply · <kbd>Shift H</kbd> take over or hand
                back · <kbd>/</kbd> search
              </span>
            </Empty>
          </div>
        )}
      </div>
    </>
  );
}

function NotifySwitch() {
  const [isOn, setIsOn] = useState(Boolean(notifies.get()) && window.Notification?.permission === "granted");
  if (!window.Notification) return null;
  async function toggle() {
    const wanted = !isOn && (await Notification.requestPermission()) === "granted";
    if (wanted) notifies.put("yes");
    else notifies.clear();
    if (!wanted && !isOn) toast("This browser blocks notifications from this site");
    setIsOn(wanted);
  }
  return (
    <Button small icon={isOn ? BellRing : Bell} onClick={toggle}>
      {isOn ? "Stop notifying me" : "Notify me"}
    </Button>
  );
}
