import "./charts.css";

/** A strip of headline figures. */
export function Tiles({ of }: { of: { label: string; value: string; note?: string; alarming?: boolean }[] }) {
  return (
    <dl class="card tiles">
      {of.map(({ label, value, note, alarming }) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd class={alarming ? "tile-value tile-alarming" : "tile-value"}>{value}</dd>
          {note && <dd class="hint">{note}</dd>}
        </div>
      ))}
    </dl>
  );
}
