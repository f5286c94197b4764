import { randomBytes } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  postgresContainerVariables,
  postgresImage,
  postgresOptions,
  postgresUrl,
} from "@switchboard/cli/servers/postgres";
import { REDIS_IMAGE, REDIS_OPTIONS } from "@switchboard/cli/servers/redis";
import { obtainServers } from "@switchboard/cli/servers/servers";
import { newSecret } from "@switchboard/cli/system/files";
import { openPostgres } from "@switchboard/shared/postgres/database";
import { migrate } from "@switchboard/shared/postgres/migrate";
import type { TestProject } from "vitest/node";

declare module "vitest" {
  interface ProvidedContext {
    /** Its role may create databases. */
    databaseUrl: string;
    redisUrl: string;
    /** An empty, migrated database to clone. */
    template: string;
  }
}

/** One Postgres and one Redis for the whole run: by URL, else from Testcontainers, else as `up` gets them. */
export default async function setUp(project: TestProject) {
  // Vitest calls this for every project too.
  if (!project.isRootProject() || project.vitest.projects.every(({ name }) => name === "unit")) return;
  const { DATABASE_URL, REDIS_URL } = process.env;
  const docker = DATABASE_URL && REDIS_URL ? undefined : await testcontainers();
  const [postgres, redis] = await Promise.all([
    docker && !DATABASE_URL ? postgresContainer(docker).catch(doWithout) : undefined,
    docker && !REDIS_URL ? redisContainer(docker).catch(doWithout) : undefined,
  ]);
  const dataDir = await mkdtemp(join(tmpdir(), "switchboard-test-"));
  const servers = await obtainServers({
    dataDir,
    databaseUrl: DATABASE_URL || postgres?.url,
    redisUrl: REDIS_URL || redis?.url,
    durable: false,
    report: console.log,
  });
  project.provide("databaseUrl", servers.databaseUrl);
  project.provide("redisUrl", servers.redisUrl);
  const template = await createTemplate(servers.databaseUrl);
  project.provide("template", template.name);

  return async () => {
    await template.drop();
    await Promise.all([servers.stop(), postgres?.container.stop(), redis?.container.stop()]);
    await rm(dataDir, { recursive: true, force: true });
  };
}

/** Cloning a database is several times quicker than running every migration. */
async function createTemplate(databaseUrl) {
  const name = `switchboard_template_${randomBytes(6).toString("hex")}`;
  const admin = openPostgres(databaseUrl, { max: 1, onnotice: () => {} });
  await admin`create database ${admin(name)}`;
  await migrate(Object.assign(new URL(databaseUrl), { pathname: name }).href);
  return { name, drop: () => admin`drop database ${admin(name)}`.finally(() => admin.end()) };
}

/** The library, if a Docker engine answers. */
async function testcontainers() {
  const library = await import("testcontainers");
  return library.getContainerRuntimeClient().then(
    () => library,
    () => undefined,
  );
}

async function postgresContainer({ GenericContainer, Wait }) {
  const password = newSecret();
  const container = await new GenericContainer(postgresImage())
    .withEnvironment(postgresContainerVariables(password))
    .withCommand(["postgres", ...postgresOptions({ durable: false })])
    .withExposedPorts(5432)
    // Over TCP, because the image first runs a passing server on a socket alone.
    .withWaitStrategy(Wait.forSuccessfulCommand("pg_isready --host 127.0.0.1"))
    .start();
  console.log(`Testcontainers started ${postgresImage()}.`);
  return { container, url: postgresUrl(password, container.getHost(), container.getMappedPort(5432)) };
}

async function redisContainer({ GenericContainer, Wait }) {
  const password = newSecret();
  const container = await new GenericContainer(REDIS_IMAGE)
    .withCommand(["redis-server", "--requirepass", password, ...REDIS_OPTIONS])
    .withExposedPorts(6379)
    .withWaitStrategy(Wait.forLogMessage("Ready to accept connections"))
    .start();
  console.log(`Testcontainers started ${REDIS_IMAGE}.`);
  return { container, url: `redis://:${password}@${container.getHost()}:${container.getMappedPort(6379)}` };
}

function doWithout(error) {
  console.warn(`Testcontainers failed, so a private server is used instead: ${error.message}`);
  return undefined;
}
