import { MessageCircle } from "lucide-preact";
import { Empty, PageHeader } from "../../ui/index.ts";
import { Chat } from "./chat.tsx";
import { Inbox, type ListPage } from "./inbox.tsx";
import "./panes.css";
import "./messages.css";

export const ConversationsPage = ({ id }: { id?: string }) => <Panes page="conversations" id={id} />;

/** The conversations that are under a person's control, or whose turn has failed. */
export const QueuePage = ({ id }: { id?: string }) => <Panes page="queue" id={id} />;

function Panes({ page, id }: { page: ListPage; id?: string }) {
  return (
    <>
      <div class={id && "chat-title-open"}>
        <PageHeader title={page === "queue" ? "Queue" : "Conversations"} />
      </div>
      <div class={`card chat-panes ${id ? "chat-has-open" : ""}`}>
        <Inbox page={page} open={id} />
        {id ? (
          <Chat key={id} page={page} id={id} />
        ) : (
          <div class="chat-pane chat-none">
            <Empty icon={MessageCircle} title="No conversation is open">
              Choose one to follow it live, to reply, or to take over from your agent.
            </Empty>
          </div>
        )}
      </div>
    </>
  );
}
