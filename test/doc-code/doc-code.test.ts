import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { checkCommand } from "./commands.ts";
import { prepareCurl } from "./curl.ts";
import { checkData, parseJson } from "./data.ts";
import { codeOf, filesIn, PAGES } from "./pages.ts";
import { commandsOf } from "./shell.ts";
import { typeErrors } from "./types.ts";

const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" } });
const folder = mkdtempSync(join(tmpdir(), "switchboard-doc-code-"));
let curl: Awaited<ReturnType<typeof prepareCurl>>;
beforeAll(async () => {
  curl = await prepareCurl(cluster, folder);
});
afterAll(() => rmSync(folder, { recursive: true }));

const pipe = (input, program, ...args) => execFileSync(program, args, { input, encoding: "utf8", stdio: "pipe" });
const TOML_TO_JSON = "import json, sys, tomllib; print(json.dumps(tomllib.loads(sys.stdin.read())))";

const CHECKS = {
  async sh(code) {
    pipe(code, "bash", "-n");
    for (const words of commandsOf(code)) {
      while (words[0] === "export" || /^\w+=/.test(words[0] ?? "")) words.shift();
      if (words[0] === "curl") await curl(words.slice(1));
      else if (words.length > 0) checkCommand(words);
    }
  },
  inline: (code) => checkCommand(commandsOf(code.replace(/[[\]]/g, ""))[0], { mention: true }),
  json: (code) => checkData(parseJson(code)),
  toml: (code) => checkData(JSON.parse(pipe(code, "python3", "-c", TOML_TO_JSON))),
  python: (code) => pipe(code, "python3", "-c", "import sys; compile(sys.stdin.read(), 'block', 'exec')"),
};

async function check({ language, code }) {
  if (!Object.hasOwn(CHECKS, language)) throw new Error(`Nothing checks a block of "${language}". Is it \`text\`?`);
  await CHECKS[language](code);
}

const isTyped = ({ language }) => language === "ts" || language === "js";
const isProse = ({ language, code }) =>
  language === "text" || (language === "inline" && !/^(switchboard|npm (run|start|test)|node|python3) /.test(code));
const all = PAGES.flatMap((page) => codeOf(page)).filter((block) => !isProse(block));

describe("the code in the README and docs", () => {
  test.each(all.filter((block) => !isTyped(block)))("$place ($language)", check);

  test("type-checks, as do the examples, while a wrong call does not", async () => {
    const wrong = codeOf("wrong.md", "```js\nawait sb.messages.send(conversation, 42);\n```");
    const agents = filesIn("examples", "agent.mjs").filter((file) => /\/(webhook|stream|llm|clinic)\//.test(file));
    const errors = await typeErrors([...all.filter(isTyped), ...wrong], agents, folder);
    expect(errors).toEqual([expect.stringMatching(/^wrong\.md-1\.mjs\(2,/)]);
  });
});

test.each([
  ["", "anything", /Nothing checks a block/],
  ["sh", "frobnicate", /Nothing checks the command/],
  ["sh", "echo 'open", /unexpected EOF/],
  ["sh", "A=1 switchboard doctor --jsno", /unknown option/],
  ["sh", "npm run -s cli -- apps create", /required option/],
  ["sh", "cd infra && docker compose run --rm migrate restore", /unknown command/],
  ["sh", "npm run nothing", /nothing/],
  ["sh", "node examples/none.mjs", /no file/],
  ["sh", "curl localhost:8080/v1/event", /no route/],
  ["sh", "curl localhost:8080/v1/events?since=1", /since/],
  ["sh", `curl localhost:8080/v1/sandbox/keys \\\n -d '{"nmae": "A"}'`, /to match/],
  ["inline", "switchboard keys create [--live]", /unknown option/],
  ["json", '{"id": "evt_…", "type": "message.received"}', /breaks the OpenAPI/],
  ["json", '{"content": "Hi", "fall_back": "auto"}', /no route takes it/],
  ["python", "def broken(", /SyntaxError/],
])("a mistake is caught: %s %s", (language, code, complaint) =>
  expect(check({ language, code })).rejects.toThrow(complaint),
);
