import { describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { download, png } from "../support/files.ts";
import { received } from "./helpers.ts";

const cluster = useCluster({ timing: { downloadTimeoutMs: 3000 } });
const waiting = (conversation) =>
  cluster.sql`select item from items_of(${`${conversation}/in`}, null) order by position`;

async function arrivesAs(action) {
  const { app, person } = await cluster.chat();
  await person.act(action);
  return (await received(app, 1))[0];
}

describe("files", () => {
  test("a photo arrives as media whose bytes the app can fetch, and send back", async () => {
    const { app, person, conversation } = await cluster.chat();
    const bytes = png();
    await person.act({ photo: bytes.toString("base64"), caption: "My cat" });
    const [{ content }] = await received(app, 1);
    expect(content).toMatchObject({
      type: "media",
      kind: "image",
      caption: "My cat",
      mime_type: "image/png",
      size_bytes: bytes.length,
    });
    expect((await download(app, content)).content).toEqual(bytes);
    await app.send(conversation, { type: "media", file_id: content.file_id });
    expect((await person.next()).file.size).toBe(bytes.length);
  });

  test.each([
    ["video", { type: "media", kind: "video" }],
    ["animation", { type: "media", kind: "video" }],
    ["video_note", { type: "media", kind: "video" }],
    ["audio", { type: "media", kind: "audio" }],
    ["sticker", { type: "media", kind: "sticker" }],
    ["document", { type: "media", kind: "document" }],
    ["voice", { type: "voice", mime_type: "audio/ogg", duration_seconds: expect.any(Number) }],
  ])("a %s arrives", async (kind, content) => {
    expect((await arrivesAs({ [kind]: true })).content).toMatchObject(content);
  });

  test("a JPEG labelled application/octet-stream is image/jpeg", async () => {
    const data = Buffer.from("ffd8ffe000104a46494600010100000100010000ffd9", "hex").toString("base64");
    const { content } = await arrivesAs({
      document: { data, filename: "scan", mime_type: "application/octet-stream" },
    });
    expect(content).toMatchObject({ mime_type: "image/jpeg", filename: "scan" });
  });

  test("a 35 MB video and a program are file_blocked, with their captions", async () => {
    expect((await arrivesAs({ video: { size: 35_000_000 }, caption: "the leak" })).content).toMatchObject({
      type: "file_blocked",
      reason: "too_large",
      caption: "the leak",
      size_bytes: 35_000_000,
    });
    const data = Buffer.concat([Buffer.from("7f454c46020101", "hex"), Buffer.alloc(100)]).toString("base64");
    expect((await arrivesAs({ document: { data, filename: "cat.jpg" }, caption: "run" })).content).toMatchObject({
      type: "file_blocked",
      reason: "unsupported_type",
      caption: "run",
    });
  });

  test("an album with a slow photo, then a text, keeps its order and holds up no other conversation", async () => {
    const { app, person, conversation } = await cluster.chat();
    const other = await cluster.chat();
    await cluster.fault({ user_id: person.id, method: "download", mode: "delay", seconds: 20, skip: 1 });
    for (const caption of ["one", "two", "three"]) await person.act({ photo: true, caption, album: "trip" });
    await person.say("four");
    await other.person.say("Not waiting");
    await received(other.app, 1);
    await expect.poll(() => waiting(conversation)).toHaveLength(3);
    await cluster.clearFaults();

    const messages = await received(app, 4);
    expect(messages.map(({ content }) => content.caption ?? content.text)).toEqual(["one", "two", "three", "four"]);
    expect(messages.map(({ album }) => album)).toEqual(["trip", "trip", "trip", undefined]);
    const history = (await app.get(`/v1/conversations/${conversation}/messages`)).body.data;
    expect(history.reverse()).toEqual(messages);
  });

  test("a person's source file arrives as text", async () => {
    const { content } = await arrivesAs({ document: { data: btoa("print(1)\n"), filename: "bug.py" } });
    expect(content).toMatchObject({ type: "media", mime_type: "text/plain", filename: "bug.py" });
  });

  test("a download waits out Telegram's retry_after", async () => {
    const { app, person, conversation } = await cluster.chat();
    await cluster.fault({ user_id: person.id, method: "getFile", mode: "fail", retry_after: 600 });
    const until = new Date(cluster.clock.now() + 600_000);
    await person.act({ photo: true });
    await expect
      .poll(() => cluster.sql`select from lanes where name = ${`${conversation}/in`} and due_at >= ${until}`)
      .toHaveLength(1);
    cluster.clock.advance({ minutes: 10 });
    expect((await received(app, 1))[0].content.type).toBe("media");
  });

  test("a download that times out is fetched again", async () => {
    const { app, person } = await cluster.chat();
    await cluster.fault({ user_id: person.id, method: "download", mode: "hang" });
    await person.act({ photo: true });
    expect((await received(app, 1))[0].content.type).toBe("media");
  });

  test("a file that never comes is file_blocked in the end, with no token anywhere, and frees what is behind it", async () => {
    const { app, person } = await cluster.chat();
    const { token } = cluster.simulator.sandboxBot;
    await cluster.fault({
      user_id: person.id,
      method: "getFile",
      mode: "fail",
      description: `/bot${token}/getFile`,
      status: 400,
      count: 8,
    });
    await person.act({ photo: true, caption: "lost" });
    await person.say("after");
    const hurry = setInterval(() => cluster.clock.advance({ minutes: 2 }), 50);
    const messages = await received(app, 2).finally(() => clearInterval(hurry));
    expect(messages.map(({ content }) => content)).toMatchObject([
      { reason: "download_failed", caption: "lost" },
      { text: "after" },
    ]);
    expect(JSON.stringify(await app.events())).not.toContain(token.split(":")[1]);
  });

  test("a poller that stops with one update downloading and the next stored loses and doubles neither", async () => {
    const { app, person, conversation } = await cluster.chat();
    await cluster.fault({ user_id: person.id, method: "download", mode: "hang" });
    await person.act({ photo: true, caption: "seven" });
    await person.say("eight");
    await expect.poll(() => waiting(conversation)).toHaveLength(2);
    await cluster.stopRole("poller");
    await cluster.start("poller");
    await person.say("nine");
    expect((await received(app, 3)).map(({ content }) => content.caption ?? content.text)).toEqual([
      "seven",
      "eight",
      "nine",
    ]);
  });

  test("erasing a contact takes their files, and what was still waiting", async () => {
    const { app, person, contact, conversation } = await cluster.chat();
    await person.act({ photo: true });
    const [{ content }] = await received(app, 1);
    await cluster.fault({ user_id: person.id, method: "download", mode: "hang" });
    await person.act({ photo: true, caption: "private" });
    await expect.poll(() => waiting(conversation)).toHaveLength(1);
    await app.delete(`/v1/contacts/${contact}`);
    expect((await download(app, content)).status).toBe(404);
    expect(await waiting(conversation)).toHaveLength(0);
    expect(JSON.stringify(await app.events())).not.toContain(content.file_id);
  });
});

describe("what is neither text nor a file", () => {
  const location = { latitude: 52.5, longitude: 13.4 };
  const bold = { type: "bold", text: "Plan" };
  const link = { type: "url", text: "here", url: "https://example.com/a" };
  const item = { label: "1.", blocks: [{ type: "paragraph", text: ["Go ", link] }] };
  const blocks = [
    { type: "heading", size: 1, text: bold },
    { type: "list", items: [item] },
    { type: "table", cells: [[{ text: "a" }, { text: "b" }]] },
  ];

  test.each([
    ["location", location, "Location: 52.5, 13.4"],
    ["venue", { location, title: "Café", address: "Main St" }, "Place: Café, Main St (52.5, 13.4)"],
    ["contact", { first_name: "Bo", phone_number: "+15555550100" }, "Contact: Bo, +15555550100"],
    ["poll", { question: "Tea?", options: [{ text: "Yes" }, { text: "No" }] }, "Poll: Tea?\n- Yes\n- No"],
    ["rich_message", { blocks }, "Plan\n1. Go here (https://example.com/a)\na | b"],
  ])("a %s is readable text, with its structure in original", async (type, value, text) => {
    expect(await arrivesAs({ [type]: value })).toMatchObject({
      content: { type: "text", text },
      original: { ...value, type },
    });
  });

  test("a link behind a label stays visible", async () => {
    const entities = [{ type: "text_link", offset: 7, length: 4, url: "https://example.com/x" }];
    expect((await arrivesAs({ text: "🎉 see this now", entities })).content.text).toBe(
      "🎉 see this (https://example.com/x) now",
    );
  });

  test("a forward, a quote and struck words say so in original, and a pin carries no earlier message's text", async () => {
    const { app, person } = await cluster.chat();
    const base = {
      date: 1,
      from: { id: person.id, is_bot: false, first_name: "P" },
      chat: { id: person.id, type: "private" },
    };
    const forward_origin = { type: "hidden_user", date: 1, sender_user_name: "Boss" };
    const entities = [{ type: "strikethrough", offset: 4, length: 3 }];
    const messages = [
      { text: "I quit", forward_origin },
      { text: "Why?", quote: { text: "quit", position: 2 } },
      { text: "pay 100 200", entities },
      { pinned_message: { ...base, message_id: 1, text: "Another app's words" } },
    ];
    for (const [index, more] of messages.entries())
      await person.act({ update: { message: { ...base, message_id: 800 + index, ...more } } });
    expect((await received(app, 4)).map(({ original }) => original)).toEqual([
      { type: "forward", forward_origin },
      { type: "quote", quote: "quit" },
      { type: "formatted_text", text: "pay 100 200", entities },
      { type: "pinned_message", message_id: 1 },
    ]);
  });

  test("an unknown kind arrives; a group's message and a broken update are passed over", async () => {
    const { app, person } = await cluster.chat();
    const from = { id: person.id, is_bot: false, first_name: "P" };
    const message = { message_id: 900, date: 1, from, chat: { id: person.id, type: "private" } };
    await person.act({ update: { message: { ...message, chat: { id: -5, type: "group" }, text: "In a group" } } });
    await person.act({ update: { message: { message_id: 901, text: "No chat" } } });
    await person.act({ update: { message: { ...message, hologram: { depth: "a\u0000" } } } });
    expect(await received(app, 1)).toMatchObject([
      { content: { text: "Hologram:\n- depth: a\uFFFD" }, original: { type: "hologram", depth: "a\uFFFD" } },
    ]);
  });
});

test("an update that Postgres refuses is set aside, and those around it arrive", async () => {
  const { app, person } = await cluster.chat();
  await cluster.sql`
    create function refuse() returns trigger language plpgsql as $$ begin raise data_exception; end $$;
    create trigger refuse before insert on messages for each row when (new.content ->> 'text' = 'poison')
      execute function refuse()`.simple();
  await cluster.stopRole("poller");
  for (const text of ["before", "poison", "after"]) await person.say(text);
  await cluster.start("poller", { LOG_LEVEL: "silent" });
  await received(app, 2);
  await person.say("later");
  expect((await received(app, 3)).map(({ content }) => content.text)).toEqual(["before", "after", "later"]);
});

describe("a person's edit", () => {
  test("updates the stored message, and is no event by default", async () => {
    const { app, person } = await cluster.chat();
    const { id } = await person.say("Teh");
    await person.act({ edit: id, text: "The" });
    await person.say("end");
    const messages = await received(app, 2);
    expect(messages.map(({ content }) => content.text)).toEqual(["Teh", "end"]);
    expect((await app.get(`/v1/messages/${messages[0].id}`)).body).toMatchObject({
      content: { text: "The" },
      edited_at: expect.any(String),
    });
  });

  test("with inbound_edits is also a message, unless nothing changed; a caption's keeps its file", async () => {
    const { app, person } = await cluster.chat();
    await app.patch("/v1/app", { settings: { inbound_edits: true } });
    const { id } = await person.act({ photo: true, caption: "Cta" });
    for (const caption of ["Cta", "Cat"]) await person.act({ edit: id, caption });
    await person.say("end");
    const [first, second, third] = await received(app, 3);
    expect(second).toMatchObject({ edit_of: first.id, content: { caption: "Cat", file_id: first.content.file_id } });
    expect(third.content.text).toBe("end");
  });
});

test("a block and an unblock show in opted_in, and a send in between fails", async () => {
  const { app, person, conversation } = await cluster.chat();
  const optedIn = async () => (await app.get(`/v1/conversations/${conversation}`)).body.opted_in;
  await person.act({ block: true });
  await expect.poll(optedIn).toBe(false);
  const failed = await app.outcome((await app.send(conversation, "Hello?")).body.id);
  expect(failed.error).toMatchObject({ type: "permission", channel_code: "contact_blocked" });
  await person.act({ block: false });
  await expect.poll(optedIn).toBe(true);
});
