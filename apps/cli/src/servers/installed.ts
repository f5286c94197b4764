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

/** Both servers may be missing, and there is one terminal to ask at. */
let previousOffer: Promise<unknown> = Promise.resolve();

/** Changes the machine, so it happens only when a person at a terminal agrees. */
export const fromSystemPackages: Source = async (recipe, report) => {
  const command = installCommand([recipe]);
  if (!command || !process.stdin.isTTY || !process.stderr.isTTY || (await findInstalled(recipe))) return undefined;
  const offer = previousOffer.then(() => offerToInstall(recipe.wanted, command));
  previousOffer = offer.catch(() => {});
  return (await offer) ? fromInstalledPrograms(recipe, report) : undefined;
};

async function offerToInstall(wanted: string, command: string): Promise<boolean> {
  if (!(await agrees(`Switchboard needs ${wanted}. Run \`${command}\` now? [y/N] `))) return false;
  const [status] = await once(spawn(command, { shell: true, stdio: "inherit" }), "exit");
  if (status !== 0) throw new Error("its installation failed");
  return true;
}

export function installCommand(recipes: Recipe[]): string | undefined {
  const names = (manager: "apt" | "brew") => recipes.map((recipe) => recipe.packages[manager]).join(" ");
  if (findPrograms(["brew"]).length > 0 && !isRoot()) return `brew install ${names("brew")}`;
  if (findPrograms(["apt-get"]).length === 0) return undefined;
  const apt = isRoot() ? "apt-get" : "sudo apt-get";
  return `${apt} update && ${apt} install -y ${names("apt")}`;
}

async function agrees(question: string): Promise<boolean> {
  if (process.stdin.readableEnded) return false;
  // Without `terminal`, Ctrl-C stays a signal rather than a key that readline swallows.
  const prompt = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const answer = await Promise.race([prompt.question(question), once(prompt, "close").then(() => "")]);
  prompt.close();
  return /^y(es)?$/i.test(answer.trim());
}
