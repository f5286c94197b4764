import { type Component, partOf, VARIABLE, variablesOf } from "./draft.ts";

function Filled({ component: { text = "", examples } }: { component: Component }) {
  const names = variablesOf(text);
  const pieces = text.split(VARIABLE);
  return (
    <>
      {pieces.map((piece, at) =>
        at % 2 ? <mark key={at}>{examples?.[names.indexOf(piece)] || `{{${piece}}}`}</mark> : piece,
      )}
    </>
  );
}

/** Roughly what the person will see, with the examples in place of the variables. */
export function Preview({ components }: { components: Component[] }) {
  const [header, body, footer] = ["header", "body", "footer"].map((part) => partOf(components, part));
  const buttons = components.flatMap((component) => component.buttons ?? []);
  return (
    <figure class="template-preview" aria-label="Preview">
      <div class="template-bubble">
        {header?.text && (
          <p class="template-header">
            <Filled component={header} />
          </p>
        )}
        {header && !header.text && <p class="template-media">{header.format ?? "media"}</p>}
        {body ? (
          <p>
            <Filled component={body} />
          </p>
        ) : (
          <p class="template-footer">Your message appears here.</p>
        )}
        {footer && <p class="template-footer">{footer.text}</p>}
        {buttons.map(({ text, url }, at) => (
          <p class="template-button" key={at}>
            {text || "Button"}
            {url && " ↗"}
          </p>
        ))}
      </div>
    </figure>
  );
}
