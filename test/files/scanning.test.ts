import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { createFiles, type Files } from "@switchboard/core/files/files";
import { newId } from "@switchboard/shared/contract/ids";
import { afterAll, beforeAll, expect, test } from "vitest";
import { describeWithClamav, FLAGGED_PDF, SCAN_LIMIT_BYTES, useClamav } from "../support/clamav.ts";
import { useCluster } from "../support/cluster.ts";
import { MB, pdf, png, upload } from "../support/files.ts";
import { stored } from "./helpers.ts";

describeWithClamav("with a scanner", () => {
  const clamav = useClamav();
  beforeAll(() => {
    clamav.env.LOG_LEVEL = "silent";
  });
  const cluster = useCluster({ roles: ["api"], env: clamav.env });
  let app = {};
  const scope = { app_id: newId("app"), livemode: false };
  const receive = (content) => files.receive({ scope, stream: Readable.from([content]), maxBytes: 50 * MB });
  let files: Files;
  beforeAll(async () => {
    app = (await cluster.operatorApp()).test;
    files = createFiles(cluster.runtime);
  });
  afterAll(() => files.close());

  test("a hit is blocked in both directions, inside an archive too", async () => {
    for (const content of [FLAGGED_PDF, gzipSync(FLAGGED_PDF)]) {
      expect(await upload(app, content)).toMatchObject({
        status: 422,
        body: { error: { type: "file_blocked" } },
      });
    }
    expect(await receive(FLAGGED_PDF)).toEqual({ blocked: "malware", mimeType: "application/pdf" });
    expect(await stored(cluster)).toEqual({ disk: [], rows: [] });
  });

  test("a document that the scanner will not read to its end is refused", async () => {
    for (const size of [SCAN_LIMIT_BYTES + 1, 30 * MB]) {
      expect((await upload(app, pdf(size))).body.error.channel_code).toBe("too_large_to_scan");
      expect((await receive(pdf(size))).blocked).toBe("too_large");
    }
    expect(await stored(cluster)).toEqual({ disk: [], rows: [] });
  });

  test("while it is away documents wait, media pass, and the same key works afterwards", async () => {
    const headers = { "idempotency-key": "report" };
    await clamav.stop();
    expect((await upload(app, pdf(MB), { headers })).status).toBe(503);
    await expect(receive(pdf())).rejects.toThrow();
    expect(await stored(cluster)).toEqual({ disk: [], rows: [] });
    expect((await upload(app, png())).status).toBe(201);
    await clamav.start();
    expect((await upload(app, pdf(MB), { headers })).body.mime_type).toBe("application/pdf");
  });
});
