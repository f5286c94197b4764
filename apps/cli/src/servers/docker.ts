import { LOOPBACK } from "../system/ports.ts";
import { findPrograms, run } from "../system/programs.ts";
import type { Source } from "./server.ts";

export const fromDocker: Source = async (recipe, report) => {
  if (!(await hasLocalEngine())) return undefined;
  if (!(await succeeds(["image", "inspect", recipe.image]))) {
    report(`Pulling ${recipe.image} with Docker (first start only)…`);
    await run("docker", ["pull", "--quiet", recipe.image]);
  }
  return recipe.startContainer();
};

interface Container {
  image: string;
  port: number;
  innerPort: number;
  user: string;
  /** Handed over by name, which keeps the values out of `ps`. */
  variables: Record<string, string>;
  volume?: string;
  args: string[];
}

/** `docker run` stays attached and passes signals on, so a container is supervised like any other program. */
export function dockerRun({ image, port, innerPort, user, variables, volume, args }: Container) {
  const options = [
    "--rm",
    `--user=${user}`,
    `--publish=${LOOPBACK}:${port}:${innerPort}`,
    ...Object.keys(variables).map((name) => `--env=${name}`),
    ...(volume ? [`--volume=${volume}`] : []),
  ];
  return { command: ["docker", "run", ...options, image, ...args], env: { ...process.env, ...variables } };
}

/** An engine on another machine could neither reach the data folder nor listen on this loopback. */
async function hasLocalEngine(): Promise<boolean> {
  if (findPrograms(["docker"]).length === 0 || /^(tcp|ssh):/.test(process.env.DOCKER_HOST ?? "")) return false;
  return succeeds(["version"]);
}

function succeeds(args: string[]): Promise<boolean> {
  return run("docker", args, { timeout: 5000 }).then(
    () => true,
    () => false,
  );
}
