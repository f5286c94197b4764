import { projectPath } from "@switchboard/shared/util/project-path";
import { expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { dumpSchema } from "./dump-schema.ts";

const cluster = useCluster({ roles: [] });

test("schema.sql is what the migrations make: `npm run generate:schema` rewrites it", async () => {
  await expect(await dumpSchema(cluster.env.DATABASE_URL)).toMatchFileSnapshot(
    projectPath("packages/shared/schema.sql"),
  );
});
