import type { Sender } from "@switchboard/shared/contract/resources";
import { Note } from "../../ui/index.ts";

export function BotFatherSteps({ again }: { again?: Sender }) {
  return (
    <ol class="sender-steps">
      <li>
        Open{" "}
        <a href="https://t.me/BotFather" target="_blank" rel="noreferrer">
          @BotFather
        </a>{" "}
        in Telegram.
      </li>
      {again ? (
        <li>
          Send <code>/token</code> and choose @{again.address.username}.
        </li>
      ) : (
        <li>
          Send <code>/newbot</code>, and give the bot a name and a username.
        </li>
      )}
      <li>Paste the token from its answer here.</li>
    </ol>
  );
}

/** The simulator stands in for all of Telegram, and knows only the bots that it made. */
export function SimulatorSteps({ url, again }: { url: string; again?: Sender }) {
  return (
    <>
      <Note>
        Telegram is simulated here, so a real bot's token is refused. For real bots, the operator sets{" "}
        <code>TELEGRAM_SANDBOX_TOKEN</code> and starts the service again.
      </Note>
      {!again && (
        <ol class="sender-steps">
          <li>
            Open{" "}
            <a href={url} target="_blank" rel="noreferrer">
              the simulator
            </a>
            .
          </li>
          <li>Choose New sender, then Telegram bot.</li>
          <li>
            Paste the value of <code>bot_token</code> here.
          </li>
        </ol>
      )}
    </>
  );
}
