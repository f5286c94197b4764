import { MessageCircle } from "lucide-preact";
import { Empty, PageHeader } from "../../ui/index.ts";
import { Chat } from "./chat.tsx";
import { Inbox } from "./inbox.tsx";
import "./panes.css";
import "./messages.css";

export function ConversationsPage({ id }: { id?: string }) {
  return (
    <>
      <div class={id && "chat-title-open"}>
        <PageHeader title="Conversations" />
      </div>
      <div class={`card chat-panes ${id ? "chat-has-open" : ""}`}>
        <Inbox open={id} />
        {id ? (
          <Chat key={id} id={id} />
        ) : (
          <div class="chat-pane chat-none">
            <Empty icon={MessageCircle} title="No conversation is open">
              Choose one to follow it live, and to reply in your agent's name.
            </Empty>
          </div>
        )}
      </div>
    </>
  );
}
