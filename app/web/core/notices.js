// Telling the user how things stand: passing notices, and panels for empty, loading and failed views.

import { button, fill, h, iconButton } from "./dom.js";
import { icon } from "./icons.js";

const SECONDS = { news: 4, problem: 12 };
let timer;

/** The API's messages have no capital or full stop, and mark commands with backticks. */
function sentence({ message }) {
  const text = message
    .replace(/^[a-z]+(?= )/, (word) => word[0].toUpperCase() + word.slice(1))
    .replace(/[^.?]$/, "$&.");
  return text.split(/`(soundalike [^`]+)`/).map((part, index) => (index % 2 ? h("code", null, part) : part));
}

export function notify(text, kind = "news") {
  const area = document.getElementById("notices");
  fill(
    area,
    h(
      `.notice.${kind}`,
      null,
      h("span", null, text),
      iconButton("no", "Dismiss", () => fill(area)),
    ),
  );
  clearTimeout(timer);
  timer = setTimeout(() => fill(area), 1000 * SECONDS[kind]);
}

export function notifyError(error) {
  if (error.name !== "AbortError") notify(sentence(error), "problem");
}

export function emptyState(glyph, title, advice, ...actions) {
  return h(".state", null, icon(glyph), h("h2", null, title), h("p", null, advice), h(".buttons", null, actions));
}

export const loadingState = (text) => h(".state", { role: "status" }, h(".spinner"), h("p", null, text));

export function errorState(title, error, retry) {
  const panel = emptyState("warning", title, sentence(error), retry && button("Try again", retry));
  panel.setAttribute("role", "alert");
  return panel;
}

export function noSoundsState() {
  const add = h("a.primary", { href: "#files" }, icon("upload"), "Add sounds");
  const advice = ["Upload files or a zip, or run ", h("code", null, "soundalike index FOLDER"), "."];
  return emptyState("folder", "No sounds here yet", advice, add);
}

/**
 * A function that fills `container` with `render(await get())`, showing the wait the first time and any failure.
 * Of calls that overlap, only the last is shown.
 */
export function loader(container, what, get, render) {
  let latest = 0;
  let loaded = false;
  return async function load() {
    const turn = ++latest;
    if (!loaded) fill(container, loadingState(`Loading ${what}…`));
    try {
      const answer = await get();
      if (turn !== latest) return;
      const content = render(answer);
      if (content !== container.firstChild) fill(container, content);
      loaded = true;
    } catch (error) {
      if (turn !== latest) return;
      loaded = false;
      fill(container, errorState(`Could not load ${what}`, error, load));
    }
  };
}
