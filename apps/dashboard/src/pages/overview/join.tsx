import { CHANNEL_NAMES } from "@switchboard/shared/contract/channels";
import { useState } from "preact/hooks";
import { encode } from "uqr";
import { useApp, useSession } from "../../lib/context.ts";
import { CopyField, Loaded, Note, Segmented } from "../../ui/index.ts";
import { useSenders } from "../lists.ts";

/** How a person reaches the app: a QR code and a link for each of its senders. */
export function Join() {
  const { mode } = useApp();
  const { simulator_url } = useSession();
  const senders = useSenders();
  const [channel, setChannel] = useState("telegram");
  return (
    <Loaded query={senders}>
      {(data) => {
        const sender = data.find((it) => it.channel === channel) ?? data[0];
        if (!sender) {
          return (
            mode === "test" && (
              <Note>This service has no sandbox sender. Switch to live mode and connect your own.</Note>
            )
          );
        }
        const { link } = sender.address;
        const options = Object.fromEntries(data.map((it) => [it.channel, CHANNEL_NAMES[it.channel]]));
        const isSimulated = simulator_url && link.startsWith(simulator_url);
        return (
          <div class="join">
            <QrCode text={link} />
            <div class="stack">
              {Object.keys(options).length > 1 && (
                <div>
                  <Segmented label="Channel" options={options} value={sender.channel} onChange={setChannel} />
                </div>
              )}
              <p class="muted">
                {isSimulated
                  ? "The simulator plays this channel, so open the link on this computer."
                  : "Scan the code with your phone, or open the link."}{" "}
                {sender.join_code && (
                  <>
                    You can also send <code>join {sender.join_code}</code> to {sender.display_name}.
                  </>
                )}
              </p>
              <CopyField label="link" value={link} />
              <div>
                <a class="button" href={link} target="_blank" rel="noreferrer">
                  Open {isSimulated ? "the simulator" : CHANNEL_NAMES[sender.channel]}
                </a>
              </div>
            </div>
          </div>
        );
      }}
    </Loaded>
  );
}

/** Black on white in both themes, as scanners expect. */
function QrCode({ text }: { text: string }) {
  const { data, size } = encode(text, { border: 4 });
  const squares = data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : "")));
  return (
    <svg
      class="qr"
      viewBox={`0 0 ${size} ${size}`}
      role="img"
      aria-label="QR code of the link"
      shape-rendering="crispEdges"
    >
      <path d={squares.join("")} />
    </svg>
  );
}
