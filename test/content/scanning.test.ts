import { expect, onTestFinished, test } from "vitest";
import { describeWithClamav, FLAGGED_PDF, useClamav } from "../support/clamav.ts";
import { useCluster } from "../support/cluster.ts";
import { download, pdf } from "../support/files.ts";
import { eventually } from "../support/spec.ts";
import { received } from "./helpers.ts";

const document = (content, caption) => ({
  document: { data: content.toString("base64"), filename: "report.pdf" },
  caption,
});

describeWithClamav("a person's document, with a scanner", () => {
  const clamav = useClamav();
  const cluster = useCluster({ env: clamav.env });

  test("is file_blocked if it is flagged, with its caption, and is not stored", async () => {
    const { app, person } = await cluster.chat();
    const files = () => cluster.sql`select id from files order by id`;
    const before = await files();
    await person.act(document(FLAGGED_PDF, "Open me"));
    expect((await received(app, 1))[0].content).toEqual({
      type: "file_blocked",
      reason: "malware",
      caption: "Open me",
      filename: "report.pdf",
      mime_type: "application/pdf",
      size_bytes: FLAGGED_PDF.length,
    });
    expect(await files()).toEqual(before);
  });

  test("arrives if it is clean", async () => {
    const { app, person } = await cluster.chat();
    await person.act(document(pdf(), "The report"));
    const [{ content }] = await received(app, 1);
    expect(content).toMatchObject({ type: "media", kind: "document", caption: "The report" });
    expect((await download(app, content)).content).toEqual(pdf());
  });

  test("waits out an outage, and is then scanned, in order", async () => {
    const { app, person, conversation } = await cluster.chat();
    await clamav.stop();
    onTestFinished(clamav.start);
    await person.act(document(pdf(), "Clean"));
    await person.act(document(FLAGGED_PDF, "Flagged"));
    await person.say("After");
    const failed = () =>
      cluster.sql`select from lanes where name = ${`${conversation}/in`} and item->>'ownFaults' is not null`;
    await eventually(failed).toHaveLength(1);
    expect(await app.events("type=message.received")).toEqual([]);

    await clamav.start();
    cluster.clock.advance({ minutes: 2 });
    const contents = (await received(app, 3)).map(({ content }) => content);
    expect(contents).toMatchObject([
      { type: "media", caption: "Clean" },
      { reason: "malware", caption: "Flagged" },
      { text: "After" },
    ]);
    expect((await download(app, contents[0])).content).toEqual(pdf());
  });
});
