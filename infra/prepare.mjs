// Makes a checkout ready to run: installs and builds, each only if needed.
// It runs before anything is installed, so it imports only from Node. It prints only on stderr,
// which leaves stdout to the command that follows.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

function checkNodeVersion() {
  const oldest = readJson("package.json").engines.node.replace(">=", "");
  if (process.versions.node.localeCompare(oldest, "en", { numeric: true }) >= 0) return;
  console.error(`This is Node ${process.versions.node}: install Node ${oldest} or later from https://nodejs.org.`);
  process.exit(1);
}

/** Without the flag, npm 11 links the global folder to its temporary clone, deletes that, and reports success. */
function checkGlobalInstallFromGit() {
  const { _PACOTE_NO_PREPARE_: fromGit, npm_config_global: global, npm_config_install_links: copies } = process.env;
  if (!fromGit || global !== "true" || copies === "true") return;
  console.error("A global install from git needs one more flag: run the same command with --install-links.");
  process.exit(1);
}

/** npm writes this record last, so an interrupted install counts as none. */
function isInstalled() {
  const record = "node_modules/.package-lock.json";
  if (!existsSync(record)) return false;
  const installed = readJson(record).packages;
  return Object.entries(readJson("package-lock.json").packages)
    .filter(([path, { optional, devOptional }]) => path.includes("node_modules/") && !optional && !devOptional)
    .every(([path, { version }]) => path in installed && installed[path].version === version);
}

/** Silent unless it fails. */
function npm(...args) {
  // During a global install from git, this clone's own dependencies must still go in the clone.
  const env = { ...process.env, npm_config_global: "false", npm_config_location: "project" };
  const { status, stdout, stderr, error } = spawnSync("npm", args, { env, encoding: "utf8", maxBuffer: 2 ** 26 });
  if (status === 0) return;
  console.error(error?.message ?? stdout + stderr);
  console.error(`\`npm ${args.join(" ")}\` failed: mend what it says above, and try again.`);
  process.exit(1);
}

checkNodeVersion();
checkGlobalInstallFromGit();
if (!isInstalled()) {
  console.error("Installing dependencies…");
  // No dependency needs its install script, and some would call for a compiler.
  npm("install", "--no-save", "--include=dev", "--ignore-scripts", "--no-audit", "--loglevel=error");
}
npm("run", "build");
