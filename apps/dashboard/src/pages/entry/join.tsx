import type { InvitePreview } from "@switchboard/shared/contract/teams";
import { useLayoutEffect, useState } from "preact/hooks";
import { api } from "../../lib/api.ts";
import { useSession } from "../../lib/context.ts";
import { useAction } from "../../lib/hooks.ts";
import { useOnce } from "../../lib/queries.ts";
import { href, navigate, tokenInAddress, useLocation } from "../../lib/router.ts";
import { inviteToken, lastApp } from "../../lib/stash.ts";
import { bindValue, ErrorNote, Field, Form, FormEnd, Link, Loading } from "../../ui/index.ts";
import { ROLES } from "../team/roles.ts";
import { Panel } from "./panel.tsx";

/** Where an invitation to a team lands. It takes a click, so that a mail scanner does not use it up. */
export function JoinPage() {
  useLocation();
  const given = tokenInAddress();
  const token = given ?? inviteToken.get() ?? "";
  useLayoutEffect(() => {
    if (!given) return;
    inviteToken.put(given);
    navigate("/join", { replace: true });
  }, [given]);
  return (
    <Panel title="Join a team">
      <Invitation key={token} token={token} />
    </Panel>
  );
}

function Invitation({ token }: { token: string }) {
  const { user, providers, reload } = useSession();
  const invite = useOnce(token, () => api.post<InvitePreview>("/session/invite/preview", { token }));
  const [name, setName] = useState<string>();
  const join = useAction(async () => {
    await api.post("/session/invite", { token, name });
    inviteToken.clear();
    lastApp.clear();
    await reload();
    navigate("/", { replace: true });
  });
  if (invite.error)
    return (
      <>
        <ErrorNote error={invite.error} />
        <Link class="button" to="/">
          Go to the dashboard
        </Link>
      </>
    );
  if (!invite.data) return <Loading />;
  const { team, role, member } = invite.data;
  const isNew = !user && !member;
  return (
    <Form action={join}>
      <p class="muted">
        {member ? (
          <>
            This link signs you in as <strong>{member}</strong>, in the team of{" "}
          </>
        ) : (
          "You are invited to the team of "
        )}
        <strong>{team}</strong>. Your role is {ROLES[role].label}. {ROLES[role].can}
      </p>
      {isNew && (
        <Field label="Your name" name="name" hint="Your team sees it beside what you write.">
          <input required maxLength={80} autocomplete="name" {...bindValue(name ?? "", setName)} />
        </Field>
      )}
      <FormEnd label={member ? "Sign in" : "Join"} />
      {isNew &&
        providers.map(({ id, name }) => (
          <a key={id} class="button" href={href(`/sign-in/${id}?${new URLSearchParams({ next: "/admin/join" })}`)}>
            Sign in with {name} first
          </a>
        ))}
    </Form>
  );
}
