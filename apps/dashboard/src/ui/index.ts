import "./tokens.css";
import "./base.css";
import "./controls.css";
import "./surfaces.css";
import "./states.css";

export { Button, Checkbox, Link, Segmented } from "./controls.tsx";
export { Confirm, Dialog, Done } from "./dialog.tsx";
export { bindValue, Field, Form, FormEnd } from "./form.tsx";
export { Icon } from "./icon.tsx";
export { Redirect } from "./redirect.tsx";
export { Badge, Empty, ErrorNote, Listed, Loaded, Loading, LoadMore, Note } from "./states.tsx";
export { Card, Facts, PageHeader, RowButton, Table, TitleCount, useTitle } from "./surfaces.tsx";
export { Toasts, toast } from "./toast.tsx";
export { CopyField, Json, Time } from "./values.tsx";
