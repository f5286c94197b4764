import { type Command, Option } from "commander";
import type { Action } from "./run.ts";

const collect = (value: string, earlier: string[] = []) => [...earlier, value];

const FOOTER = `
Without --url and --key, SWITCHBOARD_URL and SWITCHBOARD_KEY are used, and
without those the saved login. The last resort is http://127.0.0.1:8080.`;

/** Gives a command the options, help and ending that all share. Its code loads when it is chosen. */
function declare<Options>(command: Command, load: () => Promise<Action<Options>>, help: string): void {
  command
    .option("--url <url>", "the service's address")
    .option("--key <key>", "an API key")
    .option("--json", "print JSON, an object a line")
    .showHelpAfterError(`Run \`switchboard ${command.name()} --help\` to see its options and examples.`)
    .addHelpText("after", `${help}\n${FOOTER}`)
    .action(async () => (await import("./run.ts")).run(await load(), command.opts(), command.args));
}

/** Declares the commands that need only a service's address and a key. */
export function addDeveloperCommands(program: Command): void {
  declare(
    program
      .command("login")
      .summary("sign in through a browser and save a key")
      .description(
        "Sign in through a browser, and save a test key for this service. With --key, save that key instead.",
      )
      .addOption(new Option("--claim-token <token>", "also claim the sandbox app of this token").conflicts("key"))
      .addOption(
        new Option("--expired-key <key>", "also claim the sandbox app of this key").conflicts(["key", "claimToken"]),
      )
      .option("--show-key", "print the key too"),
    async () => (await import("./login.ts")).login,
    `
A key or token given as - is read from standard input.

Examples:
  switchboard login --url https://switchboard.example.com
  switchboard login --claim-token fct_... --show-key
  switchboard login --key - < live-key.txt`,
  );

  declare(
    program
      .command("listen")
      .summary("post events to a local webhook handler and send its replies")
      .description("Post signed events to a local webhook handler, with no tunnel, and send its replies back.")
      .requiredOption("--forward-to <url>", "the handler's address")
      .option("--secret <secret>", "sign with this (default: one that is fixed for the key)")
      .option("--turns", "claim turns and post those in place of messages (default: once the handler asks)")
      .option("--type <type>", "only these events; repeatable (default: as for a webhook)", collect)
      .option("--conversation <id>", "only this conversation's events")
      .option("--after <event-id>", "begin after this event, or at the log's `start` (default: now)"),
    async () => (await import("./listen/listen.ts")).listen,
    `
Examples:
  switchboard listen --forward-to localhost:3000/webhook
  switchboard listen --forward-to 3000 --type message.received --secret whsec_dev`,
  );

  declare(
    program
      .command("tail")
      .summary("print events as they happen")
      .description("Print the app's events as they happen, until Ctrl-C.")
      .option("--after <event-id>", "begin after this event, or at the log's `start` (default: now)")
      .option("--type <type>", "only these events; repeatable", collect)
      .option("--conversation <id>", "only this conversation's events"),
    async () => (await import("./tail.ts")).tail,
    `
Examples:
  switchboard tail
  switchboard tail --after start --type 'message.*' --conversation conv_...
  switchboard tail --type message.received --json | jq .data.message.content`,
  );

  declare(
    program
      .command("trace")
      .summary("say why a person got no answer")
      .description("Say why a conversation's last inbound message got no answer, and what to do.")
      .argument("<conversation>", "the conversation's id"),
    async () => (await import("./trace.ts")).trace,
    `
Examples:
  switchboard trace conv_...
  switchboard trace conv_... --json | jq -r .verdict.code`,
  );

  declare(
    program
      .command("send")
      .summary("send a message and wait for its outcome")
      .description("Send a message, and wait until the channel has taken or refused it.")
      .usage("[options] <conversation> [text...]\n       switchboard send [options] --sender <id> --to <who> [text...]")
      .argument("[conversation]", "the conversation's id, unless --to is given")
      .argument("[text...]", "the text or caption; - or none reads standard input")
      .option("--conversation <id>", "the same as the first argument")
      .option("--sender <id>", "the sender to write from, with --to")
      .option("--to <who>", "a contact's id, or a user id, phone number or handle")
      .option("--markdown", "read the text as markdown")
      .option("--file <path>", "upload and send this file")
      .option("--reply-to <message-id>", "quote this message")
      .option("--no-fallback", "refuse what the channel cannot show as it is, rather than adapt it")
      .option("--idempotency-key <key>", "send once, however often the command is run")
      .option("--timeout <seconds>", "how long to wait for the outcome", "60")
      .option("--no-wait", "end as soon as the message is queued"),
    async () => (await import("./send.ts")).send,
    `
Exit codes: 0 sent, 1 not accepted, 2 failed, 3 outcome not known yet.

Examples:
  switchboard send conv_... "Your order has shipped"
  switchboard send conv_... --markdown < report.md
  switchboard send conv_... --file chart.png "Last week"
  switchboard send --sender snd_... --to +15551234567 "Hello"`,
  );

  declare(
    program
      .command("broadcast")
      .summary("send to a list of people, or follow a broadcast")
      .description(
        "Send to a list of people, and show the progress until all have an outcome. Ctrl-C leaves it running.",
      )
      .usage("[options] --sender <id> --to <file> [text...]\n       switchboard broadcast [--cancel] <broadcast>")
      .argument("[text...]", "the text or caption, or the id of a broadcast to follow")
      .option("--sender <id>", "the sender to write from")
      .option("--to <file>", "a file with an address or a contact's id on each line; - reads standard input")
      .option("--column <name>", "in a CSV file, the heading or number of the column with the addresses")
      .option("--template <name>", "send this WhatsApp template, with the arguments as its values")
      .option("--language <code>", "the template's language, if it has several")
      .option("--markdown", "read the text as markdown")
      .option("--file <path>", "upload and send this file")
      .option("--idempotency-key <key>", "begin one broadcast, however often the command is run")
      .option("--cancel", "cancel the rest of the broadcast")
      .option("--no-wait", "show it once, and end"),
    async () => (await import("./broadcast.ts")).broadcast,
    `
Exit codes: 0 nobody failed, 1 not accepted, 2 some failed.

Examples:
  switchboard broadcast --sender snd_... --to people.txt "We are closed on Monday"
  switchboard broadcast --sender snd_... --to phones.txt --template closed Monday
  switchboard broadcast bc_...
  switchboard broadcast --cancel bc_...`,
  );
}
