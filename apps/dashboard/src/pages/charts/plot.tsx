import type { Stats, StatsTotals } from "@switchboard/shared/contract/admin";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { formatPeriod, ticksTo, timeLabels, type Unit } from "./scale.ts";

export interface Series {
  field: keyof StatsTotals;
  label: string;
  color: "first" | "second" | "bad" | "warning";
}

export interface Chart {
  title: string;
  note: string;
  /** Said when there is nothing to draw. */
  nothing: string;
  shape: "bars" | "lines";
  unit: Unit;
  series: Series[];
}

const [HEIGHT, TOP, BOTTOM, LEFT] = [200, 10, 176, 50];
const LABEL_WIDTH = 84;
const READOUT_WIDTH = 180;
const KEY_STEPS: Record<string, number> = {
  ArrowLeft: -1,
  ArrowDown: -1,
  ArrowRight: 1,
  ArrowUp: 1,
  Home: -Infinity,
  End: Infinity,
};

export const written = (value: number | undefined, unit: Unit) => (value === undefined ? "–" : unit.format(value));

/** Drawing at the real width keeps text the same size on a phone. */
function useWidth() {
  const ref = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(600);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry && setWidth(Math.max(2 * LEFT, entry.contentRect.width)));
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return { ref, width };
}

/** To a screen reader this is a slider over time, whose value is the read-out. */
export function Plot({ chart, stats: { buckets, bucket_seconds } }: { chart: Chart; stats: Stats }) {
  const { series, unit, shape } = chart;
  const { ref, width } = useWidth();
  const [pointed, setPointed] = useState<number>();
  const last = buckets.length - 1;
  const current = Math.min(pointed ?? last, last);
  const point = (index: number) => setPointed(Math.max(0, Math.min(last, index)));

  const highest = Math.max(0, ...buckets.flatMap((bucket) => series.map(({ field }) => bucket[field] ?? 0)));
  const ticks = ticksTo(highest, unit);
  const band = (width - LEFT) / buckets.length;
  const bar = Math.min(14, (band * 0.76) / series.length);
  const x = (index: number) => LEFT + (index + 0.5) * band;
  const y = (value: number) => BOTTOM - (value / (ticks.at(-1) ?? 1)) * (BOTTOM - TOP);
  const labels = timeLabels(
    buckets.map(({ at }) => at),
    bucket_seconds,
    Math.floor((width - LEFT) / LABEL_WIDTH),
  );

  const bucket = buckets[current];
  const period = bucket ? formatPeriod(bucket.at, bucket_seconds) : "";
  const readings = series.map((it) => ({ ...it, value: written(bucket?.[it.field], unit) }));
  const besideCursor =
    current > last / 2
      ? { right: `${Math.min(width - x(current) + band / 2 + 8, width - READOUT_WIDTH)}px` }
      : { left: `${Math.min(x(current) + band / 2 + 8, width - READOUT_WIDTH)}px` };
  const follow = (event: PointerEvent) =>
    point(Math.floor((event.clientX - (ref.current?.getBoundingClientRect().left ?? 0) - LEFT) / band));

  function draw({ field }: Series, place: number) {
    return buckets.map(({ at, [field]: value }, index) => {
      if (value === undefined) return null;
      if (shape === "bars") {
        // One failure among thousands must still show.
        const height = Math.max(2, BOTTOM - y(value));
        const left = x(index) + (place - series.length / 2) * bar;
        return value > 0 && <rect key={at} x={left} y={BOTTOM - height} width={bar * 0.9} height={height} rx={1} />;
      }
      const before = buckets[index - 1]?.[field];
      return (
        <g key={at}>
          {before !== undefined && <line x1={x(index - 1)} y1={y(before)} x2={x(index)} y2={y(value)} />}
          <circle cx={x(index)} cy={y(value)} r={index === pointed ? 4 : 2} />
        </g>
      );
    });
  }

  return (
    <div
      ref={ref}
      class="plot"
      role="slider"
      tabIndex={0}
      aria-label={`${chart.title} over time`}
      aria-valuemin={0}
      aria-valuemax={last}
      aria-valuenow={current}
      aria-valuetext={`${period}: ${readings.map(({ label, value }) => `${label} ${value}`).join(", ")}`}
      onPointerMove={follow}
      onPointerDown={follow}
      onPointerLeave={({ pointerType }) => pointerType === "mouse" && setPointed(undefined)}
      onFocus={() => setPointed((index) => index ?? last)}
      onBlur={() => setPointed(undefined)}
      onKeyDown={(event) => {
        if (event.key === "Escape") setPointed(undefined);
        const step = KEY_STEPS[event.key];
        if (step === undefined) return;
        event.preventDefault();
        point(current + step);
      }}
    >
      <svg width={width} height={HEIGHT} aria-hidden="true">
        {pointed !== undefined && (
          <rect class="plot-cursor" x={x(current) - band / 2} y={TOP} width={band} height={BOTTOM - TOP} />
        )}
        {(highest > 0 ? ticks : [0]).map((tick) => (
          <g key={tick}>
            <line class="plot-grid" x1={LEFT} x2={width} y1={y(tick) + 0.5} y2={y(tick) + 0.5} />
            <text x={LEFT - 8} y={y(tick) + 4} text-anchor="end">
              {unit.formatTick(tick)}
            </text>
          </g>
        ))}
        {labels
          .filter(({ index }) => x(index) < width - 24)
          .map(({ index, text }) => (
            <text key={index} x={x(index)} y={HEIGHT - 6} text-anchor="middle">
              {text}
            </text>
          ))}
        {series.map((it, place) => (
          <g key={it.field} class={`plot-series series-${it.color}`}>
            {draw(it, place)}
          </g>
        ))}
      </svg>
      {highest === 0 && <p class="plot-nothing">{chart.nothing}</p>}
      {pointed !== undefined && (
        <div class="plot-readout" style={besideCursor}>
          <strong>{period}</strong>
          {readings.map(({ label, value, color }) => (
            <p key={label}>
              <span class={`swatch series-${color}`} />
              {label} <b>{value}</b>
            </p>
          ))}
        </div>
      )}
    </div>
  );
}
