import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline/promises";
import { findPrograms, isRoot, pathFolders } from "../system/programs.ts";
import type { Recipe, Source } from "./server.ts";

export const findInstalled = (recipe: Recipe) => recipe.findProgram([...pathFolders(), ...recipe.usualFolders()]);

export const fromInstalledPrograms: Source = async (recipe) => {
  const program = await findInstalled(recipe);
  return program ? recipe.startProgram(program) : undefined;
};

/** Changes the machine, so it happens only when a person at a terminal agrees. */
export const fromSystemPackages: Source = async (recipe, report) => {
  const command = installCommand(recipe);
  if (!command || !process.stdin.isTTY || !process.stderr.isTTY) return undefined;
  if (!(await agrees(`Switchboard needs ${recipe.wanted}. Run \`${command}\` now? [y/N] `))) return undefined;
  const [status] = await once(spawn(command, { shell: true, stdio: "inherit" }), "exit");
  if (status !== 0) throw new Error("its installation failed");
  return fromInstalledPrograms(recipe, report);
};

export function installCommand({ packages }: Recipe): string | undefined {
  if (findPrograms(["brew"]).length > 0 && !isRoot()) return `brew install ${packages.brew}`;
  if (findPrograms(["apt-get"]).length === 0) return undefined;
  const apt = isRoot() ? "apt-get" : "sudo apt-get";
  return `${apt} update && ${apt} install -y ${packages.apt}`;
}

async function agrees(question: string): Promise<boolean> {
  // Without `terminal`, Ctrl-C stays a signal rather than a key that readline swallows.
  const prompt = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const answer = await Promise.race([prompt.question(question), once(prompt, "close").then(() => "")]);
  prompt.close();
  return /^y(es)?$/i.test(answer.trim());
}
