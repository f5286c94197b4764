/**
 * The dashboard's dialog for connecting a sender. A text may hold `code` and [links](https://example.com), and the
 * placeholders {username}, {simulator_url} and {base_url}.
 */
export interface ConnectForm {
  button: string;
  title: string;
  steps: string[];
  reconnectSteps: string[];
  /** Takes the place of the steps while the simulator plays the whole vendor. */
  simulated?: { note: string; steps: string[] };
  /** A warning for a service that has no HTTPS address. */
  needsHttps?: string;
  /** `name` is the field of `POST /v1/senders`. */
  fields: { name: string; label: string; hint: string; placeholder?: string; secret?: boolean }[];
  footnote?: string;
  /** Shown afterwards, if the owner must give the vendor our webhook's address. */
  webhook?: { title: string; connected: string; urlStep: string; subscriptions: string[]; again: string };
}
