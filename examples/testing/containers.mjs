// Switchboard, Postgres and Redis in containers, for a test. Needs the `testcontainers` package and Docker.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { connectSwitchboard } from "switchboard/testing";
import { GenericContainer, getContainerRuntimeClient, Network, Wait } from "testcontainers";

/** Gives what `startSwitchboard` gives. `image` is built with `docker build -f infra/Dockerfile -t NAME .` */
export async function startInContainers(image) {
  const network = await new Network().start();
  const started = [network];
  async function start(container) {
    started.push(await container.withNetwork(network).start());
    return started.at(-1);
  }
  async function stop() {
    while (started.length > 0) await started.pop().stop();
  }

  try {
    const password = randomBytes(16).toString("hex");
    await start(
      new GenericContainer("postgres:17")
        .withNetworkAliases("postgres")
        .withEnvironment({ POSTGRES_PASSWORD: password })
        // Over TCP, because the image first runs a passing server on a socket alone.
        .withWaitStrategy(Wait.forSuccessfulCommand("pg_isready --host 127.0.0.1")),
    );
    await start(
      new GenericContainer("redis:8")
        .withNetworkAliases("redis")
        .withCommand(["redis-server", "--requirepass", password])
        .withWaitStrategy(Wait.forLogMessage("Ready to accept connections")),
    );

    // The same ports inside and out, so that the links which the service writes work here too.
    const [port, simulatorPort] = await freePorts(2);
    const { host } = (await getContainerRuntimeClient()).info.containerRuntime;
    const url = `http://${host}:${port}`;
    const service = await start(
      new GenericContainer(image)
        .withCommand(["up"])
        .withEnvironment({
          DATABASE_URL: `postgres://postgres:${password}@postgres:5432/postgres`,
          REDIS_URL: `redis://:${password}@redis:6379`,
          BASE_URL: url,
          PORT: `${port}`,
          SIMULATOR_HOST: "0.0.0.0",
          SIMULATOR_PORT: `${simulatorPort}`,
          WEBHOOK_ALLOW_PRIVATE: "true",
        })
        .withExposedPorts({ container: port, host: port }, { container: simulatorPort, host: simulatorPort })
        .withExtraHosts([{ host: "host.docker.internal", ipAddress: "host-gateway" }])
        .withWaitStrategy(Wait.forLogMessage("Switchboard is up")),
    );

    const created = await service.exec(["switchboard", "apps", "create", "--name", "Test agent", "--json"]);
    if (created.exitCode !== 0) throw new Error(created.output);
    const { test_key: key, live_key: liveKey } = JSON.parse(created.stdout);
    return { ...connectSwitchboard({ url, key, simulatorUrl: `http://${host}:${simulatorPort}` }), liveKey, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}
