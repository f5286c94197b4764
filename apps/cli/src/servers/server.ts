/** A private Redis or Postgres that is answering. */
export interface Server {
  url: string;
  /** Resolves when the server has ended, for whatever reason. */
  ended: Promise<{ name: string; logFile: string }>;
  stop(): Promise<void>;
}

/** All that the sources (installed programs, Docker, conda-forge, system packages) need to know of a server. */
export interface Recipe {
  name: string;
  /** With the version that is needed, such as "Redis 6.2 or later". */
  wanted: string;
  urlSetting: string;
  image: string;
  packages: { conda: string; apt: string; brew: string };
  /** Where installers put the program, apart from the PATH. */
  usualFolders(): string[];
  /** The first program in these folders that runs and has a suitable version. */
  findProgram(folders: string[]): Promise<string | undefined>;
  startProgram(program: string): Promise<Server>;
  startContainer(): Promise<Server>;
}

/** Tells the operator of a step that takes a while. */
export type Report = (line: string) => void;

/** One way to get a server. It yields nothing if this machine does not offer it, and throws if it was tried in vain. */
export type Source = (recipe: Recipe, report: Report) => Promise<Server | undefined>;
