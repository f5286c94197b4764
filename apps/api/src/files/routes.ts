import { toStoredFile } from "@switchboard/core/files/files";
import { findFiles, giveUpFile, keepFile } from "@switchboard/core/files/records";
import { checkDailyLimit } from "@switchboard/core/files/uploads";
import { errors } from "@switchboard/shared/contract/errors";
import { StoredFile } from "@switchboard/shared/contract/files";
import { type Id, idSchema } from "@switchboard/shared/contract/ids";
import { ChannelName } from "@switchboard/shared/contract/resources";
import { fields, maybe } from "@switchboard/shared/contract/validate";
import { scopeKey } from "@switchboard/shared/postgres/scope";
import * as v from "valibot";
import { route } from "../http/route.ts";
import { signedLink } from "./links.ts";

const REFUSALS = {
  unsupported_type: errors.fileTypeRefused,
  no_scanner: errors.documentsOff,
  too_large: errors.tooLargeToScan,
  malware: errors.malware,
};

const uploadFile = route({
  route: "POST /v1/files",
  name: "uploadFile",
  needs: ["send", "inbox"],
  summary: "Upload a file to send as media or a voice note",
  multipart: true,
  query: v.object({ channel: v.optional(ChannelName) }),
  body: fields({ channel: maybe(ChannelName) }),
  status: 201,
  answer: StoredFile,
  async handle({ runtime, files, channels, caller, requestId, query, body, form, commit }) {
    if (!form) throw new Error("An upload came without its form");
    const { spool, filename } = form;
    for (const channel of [query.channel, body.channel]) {
      if (!channel) continue;
      const limit = channels.get(channel).abilities().limits.file_bytes;
      if (limit !== undefined && spool.size > limit) throw errors.tooLargeForChannel(channel, limit);
    }
    // Only to save the work: the check that counts is in the transaction.
    await checkDailyLimit(runtime.sql, caller, runtime.clock.now());

    const file = await files.upload(spool, { scope: caller.scope, filename }).catch((error) => {
      runtime.log.error({ err: error, request_id: requestId }, "An upload could not be scanned or stored");
      throw errors.filesUnavailable();
    });
    if ("blocked" in file) throw REFUSALS[file.blocked](file.mimeType);
    try {
      return await commit(async ({ sql, now }) => {
        await checkDailyLimit(sql, caller, now);
        if (!(await keepFile(sql, file.id))) throw errors.filesUnavailable();
        return toStoredFile(file, runtime.config.baseUrl);
      });
    } catch (error) {
      await files.discard(file.id);
      throw error;
    }
  },
});

const downloadFile = route({
  route: "GET /v1/files/{id}",
  name: "downloadFile",
  needs: ["read", "inbox"],
  summary: "Redirect to a short-lived link to a file's bytes",
  redirect: true,
  status: 302,
  answer: v.strictObject({ url: v.string() }),
  async handle({ runtime, caller, id }) {
    const [file] = await findFiles(runtime.sql, [id], runtime.clock.now());
    if (!file || scopeKey(file) !== scopeKey(caller.scope)) throw errors.notFound("file");
    return { url: signedLink(runtime, file.id) };
  },
});

const deleteFile = route({
  route: "DELETE /v1/files/{id}",
  name: "deleteFile",
  needs: ["manage"],
  summary: "Remove a file's bytes now. A queued or scheduled send that needs it fails",
  answer: v.strictObject({ id: idSchema("file"), deleted: v.literal(true) }),
  async handle({ files, caller, id, commit }) {
    const answer = await commit(async ({ sql, now }) => {
      if (!(await giveUpFile(sql, caller.scope, id, now))) throw errors.notFound("file");
      return { id: id as Id<"file">, deleted: true } as const;
    });
    await files.discard(answer.id);
    return answer;
  },
});

export const fileRoutes = [uploadFile, downloadFile, deleteFile];
