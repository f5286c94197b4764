#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { SetupError } from "@switchboard/shared/config/setup-error";
import { projectPath } from "@switchboard/shared/util/project-path";
import { Argument, Command } from "commander";
import { addOperatorCommands } from "./operator/commands.ts";
import { ROLES, type Role } from "./running/roles.ts";
import { readSettings } from "./settings/read-settings.ts";

// Each command is imported when it is chosen, so that a process loads only what it runs.
const program = new Command("switchboard")
  .description("One API through which AI agents hold conversations with people on messaging channels.")
  .version(JSON.parse(readFileSync(projectPath("package.json"), "utf8")).version)
  .showHelpAfterError("Run `switchboard --help` to see the commands.")
  .addHelpText(
    "after",
    `\nSettings come from the environment and from ./.env: see ${projectPath("docs", "running.md")}`,
  );

program
  .command("up")
  .description("run the whole service, with private Redis and Postgres unless their URLs are set")
  .action(async () => (await import("./commands/up.ts")).up(await readSettings()));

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

try {
  await program.parseAsync();
} catch (error) {
  // The stack alone: an error's other fields can hold a URL with its password.
  console.error(error instanceof SetupError ? error.message : error instanceof Error ? error.stack : error);
  process.exitCode = 1;
}

// Work that outlasted the grace period must not hold the process, but what was printed must get out first.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))));
process.exit();
