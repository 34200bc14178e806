// Who is using the page: the owner, a reader with a token, or anyone.

import { ApiError, call, request, token } from "./api.js";
import { field, h, openDialog } from "./dom.js";
import { notifyError } from "./notices.js";

export const session = { admin: false, readingNeedsToken: false };

/** Take the secret out of a sign-in link, and out of the address bar. Resolves to whether there was one. */
export async function followLink() {
  const link = new URLSearchParams(location.hash.slice(1));
  if (!link.has("token") && !link.has("code")) return false;
  history.replaceState(null, "", location.pathname + location.search);
  try {
    token.set(link.get("token") ?? (await call("sign-in", { body: { code: link.get("code") } })).token);
  } catch (error) {
    if (!token.get()) notifyError(error);
  }
  return true;
}

async function roleOf(candidate) {
  if (!/^[ -~]+$/.test(candidate)) return null;
  try {
    await request("admin/token", { as: candidate });
    return "admin";
  } catch (error) {
    if (error.status !== 401 && error.status !== 403) throw error;
    return error.status === 403 ? "reader" : null;
  }
}

/** Find out what the token allows. Resolves to the libraries; a status of 401 means that reading needs a token. */
export async function openSession() {
  if (token.get()) {
    const role = await roleOf(token.get());
    session.admin = role === "admin";
    if (!role) {
      token.set(null);
      notifyError(new ApiError(401, "The token is not this server's. Sign in again."));
    }
  }
  try {
    return (await call("libraries", { as: null })).items;
  } catch (error) {
    if (error.status !== 401 || !token.get()) throw error;
    session.readingNeedsToken = true;
    return (await call("libraries")).items;
  }
}

/** `then` runs once the token has been accepted. */
export function askToSignIn(then = () => {}) {
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const advice = ["Open the link that ", h("code", null, "soundalike serve"), " printed, or paste what "];
  const content = [h("p", null, advice, h("code", null, "soundalike token"), " prints."), field("Token", input)];
  openDialog("Sign in", content, {
    action: "Sign in",
    async submit() {
      const role = await roleOf(input.value.trim());
      if (!role) throw new Error("That is not this server's token.");
      token.set(input.value.trim());
      session.admin = role === "admin";
      dispatchEvent(new Event("signed-in"));
      then();
    },
  });
}

export function signOut() {
  token.set(null);
  location.reload();
}

/** Wrap an action that changes a library, so that it first asks anyone but the owner to sign in. */
export const forOwner =
  (action) =>
  (...values) =>
    session.admin ? action(...values) : askToSignIn();
