// `@switchboard/client/chat`: an adapter for Vercel's Chat SDK, which this entry alone imports.
export { createSwitchboardAdapter, SwitchboardAdapter, type SwitchboardAdapterOptions } from "./adapter.ts";
