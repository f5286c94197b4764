import { type Command, Option } from "commander";

const apps = () => import("./apps.ts");
const lines = () => import("./lines.ts");
const setAside = () => import("./set-aside.ts");
const keys = () => import("./keys.ts");

const subcommand = (parent: Command, usage: string, description: string) =>
  parent.command(usage).description(description).option("--json", "print JSON");

/** Declares the operator's commands. Their code loads when one is chosen. */
export function addOperatorCommands(program: Command): void {
  subcommand(program, "doctor", "check the settings, servers, workers and bots, and say what to fix").action(
    async (options) => (await import("./doctor/doctor.ts")).doctor(options),
  );
  subcommand(program, "rekey", "encrypt again under SECRET_KEY what SECRET_KEY_PREVIOUS protects").action(
    async (options) => (await import("./rekey.ts")).rekey(options),
  );

  subcommand(program, "login-link [email]", "print a link that signs a person in to the dashboard, once")
    .option("--operator", "make them an operator; with no address, sign in the first start's operator")
    .option("--no-operator", "take back what --operator gave, at once")
    .action(async (email, options) => (await import("./login-link.ts")).loginLink(email, options));

  const app = program.command("apps").description("create and manage apps");
  subcommand(app, "create", "make an app with no allowance, a test key and a live key")
    .requiredOption("--name <name>", "the app's name")
    .option("--owner <email>", "whose account it joins")
    .action(async (options) => (await apps()).create(options));
  subcommand(app, "list", "list the apps, newest first").action(async (options) => (await apps()).list(options));
  for (const [name, status, description] of [
    ["suspend", "suspended", "refuse an app's keys and sends; its messages still arrive"],
    ["resume", "active", "undo a suspension"],
    ["delete", "deleted", "end an app for good: its keys, senders and webhooks stop working"],
  ] as const) {
    subcommand(app, `${name} <app-id>`, description).action(async (id, options) =>
      (await apps()).setStatus(id, status, options),
    );
  }

  const key = program.command("keys").description("create and revoke API keys");
  subcommand(key, "create", "make another key for an app")
    .requiredOption("--app <app-id>", "the app")
    .addOption(new Option("--mode <mode>", "the key's mode").choices(["test", "live"]).default("test"))
    .option(
      "--scope <scopes>",
      "only these of read, send, staff and manage, with commas (default: all)",
      (typed, earlier: string[] = []) => [...earlier, typed],
    )
    .action(async (options) => (await keys()).create(options));
  subcommand(key, "list", "list an app's keys")
    .requiredOption("--app <app-id>", "the app")
    .action(async (options) => (await keys()).list(options));
  subcommand(key, "revoke <key-or-id>", "revoke a key").action(async (id, options) =>
    (await keys()).revoke(id, options),
  );

  subcommand(
    program.command("senders").description("set what one sender may do"),
    "budget <sender-id>",
    "show or set how many conversations it may start",
  )
    .option("--per-hour <count>", "in an hour")
    .option("--per-day <count>", "in a day; its account's plan then no longer limits it")
    .option("--reset", "go back to the service's settings")
    .action(async (id, options) => (await import("./senders.ts")).budget(id, options));

  const line = program.command("lines").description("connect iMessage lines, each through a BlueBubbles relay");
  subcommand(line, "connect", "give an app a line, or restore one with its queue")
    .option("--app <app-id>", "the app")
    .option("--shared", "make it a sandbox sender, which any app's test key can use")
    .requiredOption("--url <url>", "the relay's address")
    .requiredOption("--password <password>", "the relay's password, or - to read it from standard input")
    .option("--can-start", "let it start conversations; a restored line keeps its setting")
    .option("--no-can-start", "let it only reply, as a new line does")
    .action(async (options) => (await lines()).connect(options));
  subcommand(line, "list", "list the lines, newest first").action(async (options) => (await lines()).list(options));
  subcommand(line, "disconnect <sender-id>", "stop using a line; its queue waits in case it is connected again").action(
    async (id, options) => (await lines()).disconnect(id, options),
  );

  const aside = program.command("set-aside").description("see and mend work that met a fault every time");
  subcommand(aside, "list", "list it, oldest first").action(async (options) => (await setAside()).list(options));
  for (const [action, description] of [
    ["retry", "try it again; nothing is sent twice"],
    ["drop", "give it up; a message fails, so that its app is told"],
  ] as const) {
    subcommand(aside, `${action} [ids...]`, description)
      .option("--all", "everything that is set aside")
      .action(async (ids, options) => (await setAside()).end(action, ids, options));
  }

  subcommand(program, "restored", "after a restore, end the backup's waiting work so that nothing is sent again")
    .option("--moved", "keep that work: no role has run since the backup was taken")
    .option(
      "--copy",
      "the database is a physical copy, such as a disk snapshot, which cannot be told from the original",
    )
    .action(async (options) => (await import("./restored.ts")).restored(options));
}
