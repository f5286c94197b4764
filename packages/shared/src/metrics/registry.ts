import { Histogram, type Series, Value } from "./series.ts";

// Not prom-client's metrics, which validate and hash their labels on every event, even when bound.

type Label = string | number;

interface Branch<S> {
  next: Map<Label, Branch<S>>;
  series?: S;
}

/** One metric. Label values must come from a fixed set: a series is never forgotten. */
class Family<S extends Series> {
  readonly #root: Branch<S> = { next: new Map() };
  readonly #all: { labels: string[]; series: S }[] = [];
  readonly #name: string;
  readonly #head: string[];
  readonly #labels: string[];
  readonly #create: () => S;

  constructor(name: string, type: string, help: string, labels: string[], create: () => S) {
    this.#name = name;
    this.#head = [`# HELP ${name} ${help}`, `# TYPE ${name} ${type}`];
    this.#labels = labels;
    this.#create = create;
  }

  /** Asking for a series makes it, at zero. Prometheus sees no increase in one that first appears at 1. */
  of(...values: Label[]): S {
    let branch = this.#root;
    for (const value of values) {
      let next = branch.next.get(value);
      if (!next) {
        next = { next: new Map() };
        branch.next.set(value, next);
      }
      branch = next;
    }
    if (!branch.series) {
      branch.series = this.#create();
      const labels = this.#labels.map((label, index) => `${label}=${JSON.stringify(String(values[index]))}`);
      this.#all.push({ labels, series: branch.series });
    }
    return branch.series;
  }

  lines(): string[] {
    return [...this.#head, ...this.#all.flatMap(({ labels, series }) => series.lines(this.#name, labels))];
  }
}

export class Registry {
  readonly #families = new Map<string, Family<Series>>();
  readonly #readers: (() => void)[] = [];

  counter(name: string, help: string, ...labels: string[]): Family<Value> {
    return this.#family(name, "counter", help, labels, () => new Value());
  }

  gauge(name: string, help: string, ...labels: string[]): Family<Value> {
    return this.#family(name, "gauge", help, labels, () => new Value());
  }

  histogram(name: string, help: string, ...labels: string[]): Family<Histogram> {
    return this.#family(name, "histogram", help, labels, () => new Histogram());
  }

  /** For gauges that are read off something when asked, rather than kept up to date. */
  beforeScrape(read: () => void): void {
    this.#readers.push(read);
  }

  /** In Prometheus's text format. */
  text(): string {
    for (const read of this.#readers) read();
    return [...[...this.#families.values()].flatMap((family) => family.lines()), ""].join("\n");
  }

  /** Roles that share a process share a metric of the same name. */
  #family<S extends Series>(name: string, type: string, help: string, labels: string[], create: () => S) {
    if (!this.#families.has(name)) this.#families.set(name, new Family(name, type, help, labels, create));
    return this.#families.get(name) as Family<S>;
  }
}
