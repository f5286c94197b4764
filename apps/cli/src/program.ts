import { readFileSync } from "node:fs";
import { projectPath } from "@switchboard/shared/util/project-path";
import { Argument, Command } from "commander";
import { addDeveloperCommands } from "./developer/commands.ts";
import { addOperatorCommands } from "./operator/commands.ts";
import { ROLES, type Role } from "./running/roles.ts";
import { readSettings } from "./settings/read-settings.ts";

/** Each command is imported when it is chosen, so that a process loads only what it runs. */
export function createProgram(): Command {
  const program = new Command("switchboard")
    .description("One API through which AI agents hold conversations with people on messaging channels.")
    .version(JSON.parse(readFileSync(projectPath("package.json"), "utf8")).version)
    .showHelpAfterError("Run `switchboard --help` to see the commands.")
    .addHelpText(
      "after",
      `\nThe service's settings come from the environment and from ./.env: see ${projectPath("docs", "running.md")}`,
    );

  program.commandsGroup("To begin:");
  program
    .command("init <folder>")
    .description("make a TypeScript agent with a test, ready for `npm install` and `npm run dev`")
    .action(async (folder) => (await import("./commands/init.ts")).init(folder));
  program
    .command("dev <command...>")
    .description("run the service, and beside it your agent's command with an address and a key")
    .option("--live", "give it the live key, for senders that you connect")
    .action(async (command, options) => (await import("./commands/dev.ts")).dev(command, options));

  addDeveloperCommands(program.commandsGroup("For developers (need a service's address and a key):"));
  program.commandsGroup("For operators (need the service's settings):");

  program
    .command("up")
    .description("run the whole service, with private Redis and Postgres unless their URLs are set")
    .action(async () => (await import("./commands/up.ts")).up(await readSettings({ namesTypos: true })));

  program
    .command("serve")
    .description("run one role; needs DATABASE_URL, REDIS_URL and SECRET_KEY")
    .addArgument(new Argument("<role>", "the role to run").choices(Object.keys(ROLES)))
    .action(async (role: Role) => (await import("./commands/serve.ts")).serve(role, await readSettings()));

  program
    .command("migrate")
    .description("bring the database schema up to date")
    .action(async () => (await import("./commands/migrate.ts")).migrateSchema(await readSettings()));

  addOperatorCommands(program);
  program.commandsGroup("Help:").helpCommand("help [command]", "show a command's options");

  return program;
}
