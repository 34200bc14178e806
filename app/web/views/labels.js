// Every label with its counts, to list, rename or merge.

import { button, fill, h, iconButton, inParts } from "../core/dom.js";
import { number } from "../core/format.js";
import { labelColour, library } from "../core/library.js";
import { emptyState, noSoundsState } from "../core/notices.js";
import { askToRename, undo } from "../sound/labelling.js";
import { statistics } from "./statistics.js";

const total = ({ given, predicted }) => given + predicted;

function row({ label, given, predicted }, most) {
  const part = (kind, count) => h(`span.${kind}`, { "--share": `${(100 * count) / most}%` });
  return h(
    "tr",
    { "--colour": labelColour(label) },
    h(
      "th",
      { scope: "row" },
      h("a.swatch", { href: `#search?${new URLSearchParams({ label })}`, title: "List its sounds" }, label),
    ),
    h("td.count", null, number(given)),
    h("td.count", null, number(predicted)),
    h("td.share", null, h(".bar", null, part("given", given), part("predicted", predicted))),
    h(
      "td",
      null,
      iconButton("edit", `Rename or merge ${label}`, () => askToRename(label)),
    ),
  );
}

export function labelsView() {
  const body = h("");
  const find = h("input", { type: "search", placeholder: "Find a label", "aria-label": "Find a label", oninput: draw });
  let drawn;

  function draw() {
    const { labels, sounds } = library.detail;
    const state = JSON.stringify([labels, sounds, find.value]);
    if (state === drawn) return;
    drawn = state;
    if (!sounds) return fill(body, noSoundsState());
    if (!labels.length) {
      const review = h("a.primary", { href: "#review" }, "Start labelling");
      return fill(
        body,
        emptyState("label", "No labels yet", "Label a few sounds, and the library predicts the rest.", review),
      );
    }
    const wanted = labels.filter(({ label }) => label.toLowerCase().includes(find.value.trim().toLowerCase()));
    if (!wanted.length) return fill(body, emptyState("search", "No such label", "Try fewer letters."));
    const most = labels.reduce((largest, label) => Math.max(largest, total(label)), 1);
    const rows = h("tbody");
    const more = inParts(rows, wanted, (label) => row(label, most), 200);
    const head = h(
      "tr",
      null,
      h("th", null, "Label"),
      h("th.count", null, "Given"),
      h("th.count", null, "Predicted"),
      h("td.share"),
      h("td"),
    );
    fill(body, h(".card.flush", null, h("table.classes", null, h("thead", null, head), rows)), more);
  }

  library.on("change", draw);
  const header = h(
    "header",
    null,
    h("h1", null, "Labels"),
    h("p", null, "Choose a label to hear its sounds. Rename one to another's name to merge them."),
  );
  const tools = h(".controls", null, find, button("Undo", undo, { glyph: "undo", key: "U" }));
  return {
    element: h(".view", null, header, statistics(), tools, body),
    show: draw,
    keys: { "/": () => find.select() },
  };
}
