import { type ComponentChildren, createContext, Fragment } from "preact";
import { useContext, useEffect } from "preact/hooks";

interface Titled {
  title?: string;
  description?: ComponentChildren;
  actions?: ComponentChildren;
}

/** How many people await an answer from staff. */
export const TitleCount = createContext(0);

export function useTitle(title: string): void {
  const count = useContext(TitleCount);
  useEffect(() => {
    document.title = `${count > 0 ? `(${count}) ` : ""}${title} · Switchboard`;
  }, [title, count]);
}

export function PageHeader({ title, description, actions }: Titled & { title: string }) {
  useTitle(title);
  return (
    <div class="page-header">
      <div>
        <h1>{title}</h1>
        {description && <p class="muted">{description}</p>}
      </div>
      {actions && <div class="row">{actions}</div>}
    </div>
  );
}

/** `flush` leaves out the padding, for a table or a list. */
export function Card({
  title,
  description,
  actions,
  flush,
  children,
}: Titled & { flush?: boolean; children?: ComponentChildren }) {
  return (
    <section class="card">
      {title && (
        <div class="card-header">
          <div>
            <h2>{title}</h2>
            {description && <p class="muted">{description}</p>}
          </div>
          {actions && <div class="row">{actions}</div>}
        </div>
      )}
      <div class={flush ? "card-flush" : "card-body stack"}>{children}</div>
    </section>
  );
}

interface TableProps<T> {
  label: string;
  /** A `wide` column is left out on a phone. One with no header holds the row's actions. */
  columns: { header?: string; cell(row: T): ComponentChildren; align?: "right"; wide?: boolean }[];
  rows: T[];
  rowKey(row: T): string;
}

export function Table<T>({ label, columns, rows, rowKey }: TableProps<T>) {
  const classes = columns.map(({ header, align, wide }) => `${align || !header ? "right" : ""} ${wide ? "wide" : ""}`);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard
    <section class="table" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map(({ header }, index) => (
              <th key={index} scope="col" class={classes[index]}>
                {header || <span class="sr-only">Actions</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)}>
              {columns.map(({ cell }, index) => (
                <td key={index} class={classes[index]}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

/** In a table's cell: opens a dialog about the row, wherever the row is clicked. */
export function RowButton({ onClick, children }: { onClick(): void; children: ComponentChildren }) {
  return (
    <button type="button" class="row-button" aria-haspopup="dialog" onClick={onClick}>
      {children}
    </button>
  );
}

/** Names and values. One with no value is left out. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }) {
  const given = Object.entries(of).filter(([, value]) => value || value === 0);
  return (
    <dl class="facts">
      {given.map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
