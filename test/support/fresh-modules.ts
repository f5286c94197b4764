import { vi } from "vitest";

// Files share a worker, so that libraries load once. Our own modules start afresh: ids remember a moved clock.
vi.resetModules();
