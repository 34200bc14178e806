// The bar at the top: the library picker, the views, the model's state, the theme and signing in.

import { button, field, fill, h, iconButton, openDialog, option } from "../core/dom.js";
import { counted, percent } from "../core/format.js";
import { icon } from "../core/icons.js";
import { library, libraryAddress } from "../core/library.js";
import { askToSignIn, session, signOut } from "../core/session.js";
import { showKeys } from "./keys.js";

const THEME = "soundalike.theme";
const root = document.documentElement;
root.dataset.theme = localStorage.getItem(THEME) ?? "";

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.setItem(THEME, (root.dataset.theme = other === system ? "" : other));
}

export const brand = () =>
  h("a.brand", { href: "#search" }, h("img", { src: "web/icon.svg", alt: "" }), h("span", null, "Soundalike"));

function askForNewLibrary() {
  const input = h("input", { required: true, maxLength: 64 });
  const advice = h("p", null, "A library has its own sounds and labels. It is made when you add the first sounds.");
  openDialog("New library", [advice, field("Name", input)], {
    action: "Continue",
    submit() {
      const name = input.value.trim().normalize();
      if (!/^[\p{L}\p{N}_][\p{L}\p{N} ._-]*$/u.test(name))
        throw new Error("Use letters, digits, spaces, dots, hyphens and underscores.");
      location.assign(libraryAddress(name, "files"));
    },
  });
}

function picker(libraries) {
  const names = [...new Set([...libraries.map(({ name }) => name), library.name])];
  const select = h(
    "select.picker",
    { "aria-label": "Library", onchange },
    names.map((name) => option(name)),
    option("", "New library…"),
  );
  select.value = library.name;

  function onchange() {
    const chosen = select.value;
    select.value = library.name;
    if (chosen) location.assign(libraryAddress(chosen, location.hash.slice(1).split("?")[0]));
    else askForNewLibrary();
  }
  return select;
}

function modelState() {
  const { sounds, labelled, accuracy, tested, up_to_date } = library.detail;
  if (!library.reachable) return ["offline", "No connection", "Check that the server is still running."];
  if (!sounds) return ["empty", "No sounds", "Add some under Files."];
  const estimate = typeof accuracy === "number" && `${percent(accuracy)} accurate`;
  if (!up_to_date) return ["busy", "Refitting…", "Searches use the last model until the new one is ready."];
  if (estimate) return ["ready", `About ${estimate}`, `Estimated by cross-validation on ${counted(tested, "label")}.`];
  return ["ready", labelled ? "Up to date" : "No labels yet", "Label more sounds to get an estimate of accuracy."];
}

export function fillHeader(header, views, libraries) {
  const status = h("a.status", { href: "#labels" });
  const account = h("span.account");
  const showState = () => {
    const [state, text, title] = modelState();
    status.dataset.state = state;
    status.title = title;
    fill(status, text);
  };
  const showAccount = () => {
    const signedIn = session.admin || session.readingNeedsToken;
    fill(
      account,
      button(signedIn ? "Sign out" : "Sign in", signedIn ? signOut : () => askToSignIn(), { kind: "link" }),
    );
  };
  library.on("change", showState);
  addEventListener("signed-in", showAccount);
  showState();
  showAccount();

  const links = [...views].map(([name, { title, glyph }]) =>
    h("a", { href: `#${name}` }, icon(glyph), h("span", null, title)),
  );
  const tools = [
    iconButton("keys", "Keyboard shortcuts", showKeys, { id: "shortcuts" }),
    iconButton("theme", "Switch between light and dark", switchTheme),
  ];
  fill(
    header,
    brand(),
    picker(libraries),
    h("nav", { "aria-label": "Views" }, links),
    status,
    h(".tools", null, tools, account),
  );
}
