import type { Stats, StatsBucket, StatsRange, StatsTotals } from "@switchboard/shared/contract/admin";
import { useState } from "preact/hooks";
import { useApp } from "../../lib/context.ts";
import { useGet } from "../../lib/queries.ts";
import { navigate, useLocation } from "../../lib/router.ts";
import { Card, Loaded, Note, PageHeader, Segmented, Table, Time } from "../../ui/index.ts";
import { type Chart, Plot, written } from "./plot.tsx";
import { COUNT, DURATION, formatPeriod } from "./scale.ts";
import { Tiles } from "./tiles.tsx";

const RANGES: Record<StatsRange, string> = { "1h": "1 hour", "24h": "24 hours", "7d": "7 days", "30d": "30 days" };
const VIEWS = { charts: "Charts", table: "Table" };

const TRAFFIC: Chart = {
  title: "Traffic",
  note: "Messages from people, and to them.",
  nothing: "No messages in this period",
  shape: "bars",
  unit: COUNT,
  series: [
    { field: "received", label: "Received", color: "first" },
    { field: "sent", label: "Sent", color: "second" },
  ],
};
const FAILURES: Chart = {
  title: "Failures",
  note: "Failed sends, and failed attempts at webhooks.",
  nothing: "No failures in this period",
  shape: "bars",
  unit: COUNT,
  series: [
    { field: "failed", label: "Failed sends", color: "bad" },
    { field: "webhook_failures", label: "Webhook failures", color: "warning" },
  ],
};
const REPLIES: Chart = {
  title: "Time to reply",
  note: "From a person's latest message to your next send.",
  nothing: "No replies in this period",
  shape: "lines",
  unit: DURATION,
  series: [
    { field: "reply_p50_ms", label: "Median", color: "first" },
    { field: "reply_p95_ms", label: "95th percentile", color: "second" },
  ],
};

export function ChartsPage() {
  const { admin, to } = useApp();
  const { query } = useLocation();
  const range = Object.keys(RANGES).find((it) => it === query.get("range")) ?? "24h";
  const [view, setView] = useState("charts");
  const stats = useGet<Stats>(admin.url("/stats", { range }), { every: 15_000 });
  return (
    <>
      <PageHeader
        title="Charts"
        description="Times are in your time zone."
        actions={
          <>
            <Segmented label="View" options={VIEWS} value={view} onChange={setView} />
            <Segmented
              label="Range"
              options={RANGES}
              value={range}
              onChange={(next) => navigate(to(`charts?range=${next}`), { replace: true })}
            />
          </>
        }
      />
      <Loaded query={stats}>
        {(data) => (
          <>
            {data.counted_from && (
              <Note>
                This range holds too much to count. The figures begin at <Time exact at={data.counted_from} />.
              </Note>
            )}
            <Totals totals={data.totals} />
            {view === "table" ? (
              <Figures stats={data} />
            ) : (
              <>
                <ChartCard chart={TRAFFIC} stats={data} />
                <div class="grid">
                  <ChartCard chart={FAILURES} stats={data} />
                  <ChartCard chart={REPLIES} stats={data} />
                </div>
              </>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

function Totals({ totals }: { totals: StatsTotals }) {
  const counts = [...TRAFFIC.series, ...FAILURES.series].map(({ field, label }) => ({
    label,
    value: written(totals[field], COUNT),
  }));
  const times = [
    { label: "Median reply", value: written(totals.reply_p50_ms, DURATION) },
    { label: "95th percentile", value: written(totals.reply_p95_ms, DURATION) },
  ];
  return <Tiles of={[...counts, ...times]} />;
}

function ChartCard({ chart, stats }: { chart: Chart; stats: Stats }) {
  return (
    <Card title={chart.title} description={chart.note}>
      <Plot chart={chart} stats={stats} />
      <div class="plot-legend">
        {chart.series.map(({ label, color }) => (
          <span key={label}>
            <span class={`swatch series-${color}`} />
            {label}
          </span>
        ))}
      </div>
    </Card>
  );
}

function Figures({ stats: { buckets, bucket_seconds } }: { stats: Stats }) {
  const figures = [TRAFFIC, FAILURES, REPLIES].flatMap(({ series, unit }) =>
    series.map(({ field, label }) => ({
      header: label,
      align: "right" as const,
      cell: (bucket: StatsBucket) => written(bucket[field], unit),
    })),
  );
  return (
    <Card flush>
      <Table
        label="Figures by period"
        rows={[...buckets].reverse()}
        rowKey={({ at }) => at}
        columns={[
          { header: "Period", cell: ({ at }) => <time dateTime={at}>{formatPeriod(at, bucket_seconds)}</time> },
          ...figures,
        ]}
      />
    </Card>
  );
}
