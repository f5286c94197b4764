import { existsSync } from "node:fs";
import { createProgram } from "@switchboard/cli/program";
import { projectPath } from "@switchboard/shared/util/project-path";
import { expect } from "vitest";
import { read } from "./pages.ts";

/** Other people's programs, of which only the shell syntax is checked. */
const FOREIGN = new Set("cd cp echo for git grep jq mkdir openssl printf umask xargs claude codex gemini".split(" "));
const SERVICES = [...read("infra/compose.yaml").matchAll(/^ {2}([a-z]+):/gm)].map(([, name]) => name);
const isFlag = (word) => word.startsWith("-");
const expectFile = (path) => expect(existsSync(projectPath(path)), `There is no file ${path}`).toBe(true);

/** Parses with the real command line, less its actions. A `mention` in a sentence may leave out what is required. */
function switchboard(args, { mention }) {
  const disarm = (command) => {
    command.exitOverride().configureOutput({ writeOut() {}, writeErr() {} });
    if (command.commands.length === 0) command.action(() => {});
    for (const option of mention ? command.options : []) option.makeOptionMandatory(false);
    command.commands.forEach(disarm);
    return command;
  };
  try {
    disarm(createProgram()).parse(args, { from: "user" });
  } catch (error) {
    const isIncomplete = /\.(help|missingArgument|optionMissingArgument)$/.test(error.code);
    const isPlaceholder = /'[A-Z_]+'/.test(error.message);
    if (error.exitCode !== 0 && !(mention && (isIncomplete || isPlaceholder))) throw error;
  }
}

function npm(args, context) {
  const split = args.includes("--") ? args.indexOf("--") : args.length;
  const [own, passed] = [args.slice(0, split), args.slice(split + 1)];
  const workspace = own.includes("-w") ? own.splice(own.indexOf("-w"), 2)[1].replace("@switchboard", "packages") : ".";
  const { scripts } = JSON.parse(read(`${workspace}/package.json`));
  const [verb, name] = own.filter((word) => !isFlag(word));
  if (["install", "i"].includes(verb)) {
    return expect(own, "That name on the registry is not ours").not.toContain("switchboard");
  }
  if (["ci", "pack", "init", "link"].includes(verb)) return;
  const script = verb === "run" ? name : verb;
  // The last two are those of a project that `init` makes.
  expect([...Object.keys(scripts), "dev", "check"]).toContain(script);
  if (script === "cli") switchboard(passed, context);
  if (script === "test") passed.filter((word) => word.includes("/")).forEach(expectFile);
  if (script === "chaos")
    for (const flag of passed.filter(isFlag)) expect(read("chaos/main.ts")).toContain(`[${flag} `);
}

function docker(args, context) {
  if (args[0] === "build" && args.includes("-f")) expectFile(args[args.indexOf("-f") + 1]);
  if (args[0] !== "compose") return;
  const rest = args.slice(1);
  if (rest[0] === "-f") expectFile(rest.splice(0, 2)[1]);
  const verb = rest.shift();
  const ownEntrypoint = rest.includes("--entrypoint");
  if (verb === "exec" || verb === "run") {
    while (isFlag(rest[0])) rest.splice(0, ["--entrypoint", "-e"].includes(rest[0]) ? 2 : 1);
    expect(SERVICES).toContain(rest.shift());
    if (verb === "exec" && rest[0] === "switchboard") switchboard(rest.slice(1), context);
    if (verb === "run" && !ownEntrypoint && rest.length > 0) switchboard(rest, context);
  } else {
    for (const word of rest.filter((it) => /^[a-z]/.test(it))) expect(SERVICES).toContain(word.split("=")[0]);
  }
}

const script = (args) => args.filter((word) => word.startsWith("examples/")).forEach(expectFile);

function npx(args, context) {
  const [program, ...rest] = args.slice(args.findIndex((word) => !isFlag(word)));
  if (program === "switchboard") switchboard(rest, context);
  else script(rest);
}

const CHECKS = { switchboard, npm, npx, docker, node: script, python3: script };

/** Checks a command against what the project really has, without running it. */
export function checkCommand([program, ...args], context = { mention: false }) {
  if (FOREIGN.has(program)) return;
  if (!Object.hasOwn(CHECKS, program)) throw new Error(`Nothing checks the command ${program}.`);
  CHECKS[program](args, context);
}
