/** Upper bounds in seconds, from a commit to a long wait for a retry. */
const BOUNDS = [0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120];

/** The numbers behind one set of labels. */
export interface Series {
  lines(name: string, labels: string[]): string[];
}

const line = (name: string, labels: string[], value: number) =>
  `${name}${labels.length > 0 ? `{${labels.join(",")}}` : ""} ${value}`;

/** A counter or a gauge. */
export class Value implements Series {
  value = 0;

  lines(name: string, labels: string[]): string[] {
    return [line(name, labels, this.value)];
  }
}

export class Histogram implements Series {
  readonly #counts = new Float64Array(BOUNDS.length + 1);
  #sum = 0;

  observeMs(ms: number): void {
    // A span that began on another machine's clock can come out negative.
    const seconds = ms > 0 ? ms / 1000 : 0;
    let index = 0;
    while (seconds > (BOUNDS[index] ?? Number.POSITIVE_INFINITY)) index++;
    this.#counts[index] = (this.#counts[index] ?? 0) + 1;
    this.#sum += seconds;
  }

  lines(name: string, labels: string[]): string[] {
    let total = 0;
    const buckets = [...this.#counts].map((count, index) => {
      total += count;
      return line(`${name}_bucket`, [...labels, `le="${BOUNDS[index] ?? "+Inf"}"`], total);
    });
    return [...buckets, line(`${name}_sum`, labels, this.#sum), line(`${name}_count`, labels, total)];
  }
}
