// What a search finds or, with nothing to search for, the library's own sounds to start from.

import { call } from "../../core/api.js";
import { button, fill, h, iconButton, openDialog } from "../../core/dom.js";
import { save } from "../../core/downloads.js";
import { counted, percent } from "../../core/format.js";
import { library } from "../../core/library.js";
import { emptyState, errorState, loadingState, noSoundsState } from "../../core/notices.js";
import { soundList } from "../../sound/list.js";
import { CATEGORIES } from "./filters.js";
import { ask } from "./query.js";
import { reasons } from "./reasons.js";

const PAGE = 20;
const MOST = 1000;
const FORMATS = {
  csv: ["CSV", "csv"],
  json: ["JSON", "json"],
  raven: ["Raven table", "txt"],
  audacity: ["Audacity labels", "txt"],
};

/** `options()` gives the keywords and filters. */
export function results(examples, filters, options) {
  const verdict = (side, glyph, title, sound) =>
    iconButton(glyph, title, () => examples.judge(side, sound), { "data-side": side });
  const list = soundList("Results", {
    aside: reasons,
    actions: (sound) => [
      verdict("like", "more", "More like this", sound),
      verdict("unlike", "less", "Less like this", sound),
    ],
  });
  const title = h("h2");
  const summary = h("p.summary");
  const again = button("Labels changed: rank again", () => run(), { kind: "link", hidden: true });
  const exporter = button("Export…", askForFormat, { glyph: "download" });
  const more = button("Show more", () => run(limit + 2 * PAGE), { kind: "more" });
  const found = h("", null, h(".heading", null, title, summary, again, exporter), list.element, more);
  const element = h("section.results");
  let limit = PAGE;
  let running;

  const searching = () => examples.like.length > 0 || Boolean(options().keywords || options().text);

  async function fetchAnswer(signal) {
    if (searching()) return (await ask(examples, { ...options(), limit }, signal)).json();
    return {
      results: (await call(library.path("sounds"), { parameters: { ...options(), hits: null, limit }, signal })).items,
    };
  }

  async function run(count = PAGE) {
    running?.abort();
    const { signal } = (running = new AbortController());
    if (!library.detail.sounds) return fill(element, noSoundsState());
    limit = Math.min(count, MOST);
    element.ariaBusy = true;
    if (!found.parentNode) fill(element, loadingState(searching() ? "Searching…" : "Loading sounds…"));
    try {
      const answer = await fetchAnswer(signal);
      if (!signal.aborted) show(answer);
    } catch (error) {
      if (signal.aborted) return;
      list.set([]);
      fill(
        element,
        errorState("The search failed", error, () => run()),
      );
    }
    if (!signal.aborted) element.ariaBusy = false;
  }

  function show({ query, results: sounds }) {
    list.set(sounds);
    if (!sounds.length) {
      const clear = filters.active() && button("Clear filters", () => filters.set([]));
      return fill(
        element,
        emptyState(
          "search",
          "Nothing matches",
          clear ? "Loosen the filters, or clear them." : "Try other words, or search with a sound.",
          clear,
        ),
      );
    }
    for (const [index, row] of list.element.querySelectorAll(".sound").entries()) {
      for (const control of row.querySelectorAll("[data-side]"))
        control.ariaPressed = examples.has(control.dataset.side, sounds[index]);
    }
    const likely = query?.labels.filter(({ probability }) => probability >= 0.05).slice(0, 3) ?? [];
    const guess =
      likely.length > 0 &&
      `sounds like ${likely.map(({ label, probability }) => `${label} ${percent(probability)}`).join(", ")}`;
    fill(
      title,
      query
        ? counted(sounds.length, "result")
        : filters.active()
          ? "Sounds that pass the filters"
          : "Or start from a library sound",
    );
    const size = filters.active() ? "" : counted(library.detail.sounds, "sound");
    fill(summary, query ? [CATEGORIES[query.category], guess].filter(Boolean).join(" · ") : size);
    exporter.hidden = !query;
    again.hidden = true;
    more.hidden = sounds.length < limit || limit === MOST;
    if (!found.parentNode) fill(element, found);
  }

  function askForFormat() {
    const choices = Object.entries(FORMATS).map(([format, [name, extension]]) =>
      button(name, () => {
        dialog.close();
        save(ask(examples, { ...options(), limit, format }), `results.${extension}`);
      }),
    );
    const dialog = openDialog(`Export ${counted(list.sounds().length, "result")}`, choices);
  }

  /** Labels are brought up to date, but rows do not move under the user's hands until that is asked for. */
  async function refresh() {
    if (!found.parentNode || !element.isConnected) return run(limit);
    const { signal } = running;
    const answer = await fetchAnswer(signal).catch(() => null);
    if (!answer || signal.aborted) return;
    list.relabel(answer.results);
    again.hidden = `${answer.results.map(({ id }) => id)}` === `${list.sounds().map(({ id }) => id)}`;
  }

  return { element, list, run, refresh };
}
