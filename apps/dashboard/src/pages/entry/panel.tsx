import "./entry.css";
import type { ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import { api } from "../../lib/api.ts";
import { SessionContext, useSession } from "../../lib/context.ts";
import { href } from "../../lib/router.ts";
import { Button, Link, toast, useTitle } from "../../ui/index.ts";

export function Brand() {
  return (
    <Link class="brand" to="/">
      <img src={href("/assets/icon.svg")} alt="" width={24} height={24} />
      Switchboard
    </Link>
  );
}

export function useSignOut() {
  const { reload } = useSession();
  return () => api.delete("/session").then(reload, (error: Error) => toast(error.message));
}

/** A page with one question, outside the navigation. */
export function Panel({ title, children }: { title: string; children: ComponentChildren }) {
  useTitle(title);
  const user = useContext(SessionContext)?.user;
  return (
    <main class="entry">
      <Brand />
      <div class="card entry-card stack">
        <h1 aria-live="polite">{title}</h1>
        {children}
      </div>
      {user && <SignedInAs name={user.email ?? user.name} />}
    </main>
  );
}

function SignedInAs({ name }: { name: string }) {
  return (
    <p class="hint">
      Signed in as {name}{" "}
      <Button variant="ghost" small onClick={useSignOut()}>
        Sign out
      </Button>
    </p>
  );
}
