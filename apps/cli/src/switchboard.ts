#!/usr/bin/env node
import { setFlagsFromString } from "node:v8";
import { SetupError } from "@switchboard/shared/config/setup-error";
import { createProgram } from "./program.ts";

// V8 would learn to make a query's objects in its old generation, where each keeps the query's rows alive until a full
// collection. Those pause a worker for 20 ms every few seconds.
setFlagsFromString("--no-allocation-site-pretenuring");

try {
  await createProgram().parseAsync();
} catch (error) {
  // The stack alone: an error's other fields can hold a URL with its password.
  console.error(error instanceof SetupError ? error.message : error instanceof Error ? error.stack : error);
  process.exitCode = 1;
}

// Work that outlasted the grace period must not hold the process, but what was printed must get out first.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))));
process.exit();
