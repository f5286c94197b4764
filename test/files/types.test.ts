import { tmpdir } from "node:os";
import { Readable } from "node:stream";
import { detectType } from "@switchboard/core/files/detect";
import { readDimensions } from "@switchboard/core/files/dimensions";
import { cleanFilename } from "@switchboard/core/files/filename";
import { spoolStream } from "@switchboard/core/files/spool";
import { expect, onTestFinished, test } from "vitest";
import { bytes, MB, pdf, png } from "../support/files.ts";

async function spoolOf(content) {
  const spool = await spoolStream(tmpdir(), Readable.from([Buffer.from(content)]), MB);
  onTestFinished(spool.close);
  return spool;
}

const padded = (text) => Buffer.concat([bytes(text)], 200);

function zipOf(name) {
  const header = Buffer.concat([bytes("PK\x03\x04")], 30);
  header.writeUInt16LE(name.length, 26);
  return Buffer.concat([header, bytes(name)], 200);
}

function compound(classId, stream) {
  const file = Buffer.concat([bytes("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")], 1024);
  file.writeUInt16LE(9, 30);
  file.writeUInt32LE(classId, 512 + 80);
  file.write(stream, 512 + 128, "utf16le");
  return file;
}

test.each([
  ["media", "image/png", png(), "setup.exe"],
  ["media", "audio/ogg", padded(`OggS${"\0".repeat(24)}OpusHead`)],
  ["media", "audio/mp4", padded("\0\0\0\x18ftypM4A ")],
  ["media", "video/mp4", padded("\0\0\0\x18ftypisom")],
  ["document", "application/pdf", pdf(), "photo.png"],
  ["document", "application/zip", zipOf("notes.txt")],
  ["document", "application/msword", compound(0, "WordDocument")],
  ["document", "text/plain", "Hello, you.\nПривет, мир.\n"],
  ["document", "text/plain", "MZ is short for Mozambique"],
  ["document", "text/plain", Buffer.from("\ufeffNotes\r\n", "utf16le")],
  ["document", "text/csv", "BMW,2020\nFiat,2021\n"],
  ["document", "text/csv", bytes("nom;\xe2ge\nZo\xe9;7\n"), "export.csv"],
  ["refused", "application/x-msdownload", padded("MZ\x90"), "photo.png"],
  ["refused", "application/x-msi", compound(0x000c1084, "Workbook")],
  ["refused", "application/java-archive", zipOf("META-INF/MANIFEST.MF")],
  ["refused", "text/x-script", "#!/bin/sh\necho hello\n", "notes.txt"],
  ["refused", "text/x-script", "echo hello\r\n", "run.BAT"],
  ["refused", "text/html", "\ufeff \n<!-- hello --><!DOCTYPE html><p>Hello", "notes.txt"],
  ["refused", "image/svg+xml", '<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"/>'],
  ["refused", undefined, bytes("\x01\x02\x03\x04\x05")],
])("%s: %s (%#)", async (family, mimeType, content, name = null) => {
  expect(await detectType(await spoolOf(content), name)).toEqual({ family, mimeType });
});

test.each([
  ["image/gif", padded("GIF89a\x03\0\x02\0"), 3, 2],
  ["image/webp", padded("RIFF\0\0\0\0WEBPVP8X\x0a\0\0\0\0\0\0\0\x02\0\0\x01\0\0"), 3, 2],
  ["image/jpeg", padded("\xff\xd8\xff\xe1\0\x0b\xff\xc0\0\x11\x08\0\x09\0\x09\xff\xc2\0\x11\x08\0\x02\0\x03"), 3, 2],
  ["image/jpeg", bytes("\xff\xd8\xff\xe0\x40\0"), null, null],
  ["image/png", png().subarray(0, 18), null, null],
])("the size of an %s (%#)", async (mimeType, content, width, height) => {
  expect(await readDimensions(await spoolOf(content), mimeType)).toEqual({ width, height });
});

test("a name loses its folders, and a long one keeps its extension", () => {
  expect(["C:\\dir\\a\r\n.png", "..", ""].map(cleanFilename)).toEqual(["a.png", null, null]);
  expect(cleanFilename(`${"😀".repeat(300)}.png`)).toBe(`${"😀".repeat(251)}.png`);
});
