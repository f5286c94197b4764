// Imported on first use, so that a process with no Slack app never loads these. They are CommonJS, whose names a bundle
// gives only through a static import.
export { SocketModeClient } from "@slack/socket-mode";
export { WebAPIPlatformError, WebAPIRateLimitedError, WebClient } from "@slack/web-api";
