import { restartIds } from "@switchboard/shared/contract/ids";

// Files share a worker, so that code loads and warms up once. The last file may have moved its clock years ahead.
restartIds();
