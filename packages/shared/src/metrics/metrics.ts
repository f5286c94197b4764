import { Counter, Gauge, Histogram, Registry } from "prom-client";

/** Upper bounds in seconds, from a commit to a long wait for a retry. */
const BUCKETS = [0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120];

/** One process's metrics. Roles that share a process share a metric of the same name. Label values must come from a fixed set. */
export class Metrics {
  readonly #registry = new Registry();

  counter(name: string, help: string, ...labelNames: string[]): Counter {
    return this.#find(name) ?? new Counter({ name, help, labelNames, registers: [this.#registry] });
  }

  gauge(name: string, help: string, ...labelNames: string[]): Gauge {
    return this.#find(name) ?? new Gauge({ name, help, labelNames, registers: [this.#registry] });
  }

  /** A gauge that is read off something at each scrape. */
  watch(name: string, help: string, read: () => number): void {
    const gauge = this.gauge(name, help);
    Object.assign(gauge, { collect: () => gauge.set(read()) });
  }

  histogram(name: string, help: string, ...labelNames: string[]): Histogram {
    return this.#find(name) ?? new Histogram({ name, help, labelNames, buckets: BUCKETS, registers: [this.#registry] });
  }

  /** In Prometheus's text format. */
  text(): Promise<string> {
    return this.#registry.metrics();
  }

  #find<M>(name: string): M | undefined {
    return this.#registry.getSingleMetric(name) as M | undefined;
  }
}

/** Makes a series at zero. Prometheus sees no increase in one that first appears at 1. */
export function startAtZero(counter: Counter, ...labels: string[]) {
  const series = counter.labels(...labels);
  series.inc(0);
  return series;
}
