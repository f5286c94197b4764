import { PassThrough, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { createFiles, type Files } from "@switchboard/core/files/files";
import { expireFilesOf, findFiles, keepFile } from "@switchboard/core/files/records";
import { MissingFileError } from "@switchboard/core/files/store";
import { newId } from "@switchboard/shared/contract/ids";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { download, MB, pdf, png, upload } from "../support/files.ts";
import { describeWithS3, useS3 } from "../support/s3.ts";
import { extraApi } from "../support/spec.ts";
import { stored } from "./helpers.ts";

/** What holds for every store. `objects` lists the ids that it has bytes for. */
function storeContract(cluster, objects) {
  const scope = { app_id: newId("app"), livemode: false };
  let files: Files;
  beforeAll(() => {
    files = createFiles(cluster.runtime);
  });
  afterAll(() => files.close());

  const receive = (content, more = {}) =>
    files.receive({ scope, stream: Readable.from([content]), maxBytes: 10 * MB, ...more });
  const find = (id) => findFiles(cluster.sql, [id], cluster.clock.now());
  const everything = async () => [...(await objects()), ...(await stored(cluster)).rows];
  const untilEmpty = () => expect.poll(everything, { timeout: 20_000 }).toEqual([]);

  test("what is too large, refused, broken off or called off leaves nothing", async () => {
    expect(await receive(png({ size: 101 }), { maxBytes: 100 })).toEqual({ blocked: "too_large" });
    expect(await receive(Buffer.from("<html>"))).toEqual({ blocked: "unsupported_type", mimeType: "text/html" });
    const broken = new PassThrough();
    broken.write(png());
    await expect(receive(null, { stream: broken.destroy(new Error("lost")) })).rejects.toThrow("lost");
    await expect(receive(null, { stream: new PassThrough(), signal: AbortSignal.timeout(10) })).rejects.toThrow();
    expect(await everything()).toEqual([]);
  });

  test("a received file that nobody keeps is never readable, and is swept", async () => {
    const file = await receive(png());
    expect(file).toMatchObject({ width: 3, height: 2 });
    expect([await find(file.id), await objects()]).toEqual([[], [file.id]]);
    cluster.clock.advance({ hours: 2 });
    await untilEmpty();
    expect(await keepFile(cluster.sql, file.id)).toBe(false);
    await expect(files.open(file.id)).rejects.toThrow(MissingFileError);
  });

  test("a person's document is kept with no scanner, until its conversation is erased", async () => {
    const conversation = newId("conv");
    const file = await receive(pdf(), { conversation, filename: "a\0.pdf" });
    await keepFile(cluster.sql, file.id);
    await files.discard(file.id);
    expect(await find(file.id)).toEqual([{ ...file, filename: "a.pdf" }]);
    expect(await buffer(await files.open(file.id))).toEqual(pdf());
    await expireFilesOf(cluster.sql, [conversation]);
    expect(await find(file.id)).toEqual([]);
    await untilEmpty();
  });

  test("uploads last 30 days, and then several sweeps remove them all", async () => {
    const { test: app } = await cluster.operatorApp();
    const content = png({ size: 9 * MB, fill: 5 });
    const { body: file } = await upload(app, content);
    for (let count = 0; count < 45; count++) await upload(app, png());
    cluster.clock.advance({ days: 29 });
    expect((await download(app, file)).content.equals(content)).toBe(true);
    expect(await objects()).toHaveLength(46);
    cluster.clock.advance({ days: 1 });
    expect((await download(app, file)).status).toBe(404);
    await untilEmpty();
  });
}

describe("on disk", () => {
  const cluster = useCluster({ roles: ["api"] });
  storeContract(cluster, async () => (await stored(cluster)).disk);
});

describeWithS3("in S3", () => {
  const s3 = useS3();
  const cluster = useCluster({ roles: ["api"], env: s3.env });
  storeContract(cluster, async () => (await s3.keys()).map((key) => key.replace(/^kept\//, "")));

  test("a wrong secret gives a 503 and stores nothing", async () => {
    const S3_URL = s3.env.S3_URL.replace("tester:", "tester:wrong");
    const api = await extraApi(cluster, { S3_URL, LOG_LEVEL: "silent" });
    const answer = await upload(api.client((await cluster.operatorApp()).test.key), png());
    expect([answer.status, answer.body.error.channel_code]).toEqual([503, "files_unavailable"]);
    expect([await s3.keys(), (await stored(cluster)).disk]).toEqual([[], []]);
  });
});
