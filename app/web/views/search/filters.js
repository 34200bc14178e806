// Filters, which apply before ranking.

import { button, field, fill, h, option } from "../../core/dom.js";
import { library } from "../../core/library.js";

export const CATEGORIES = {
  "time-localised": "Short and sharp",
  "frequency-localised": "Tonal",
  other: "Noisy or mixed",
};

export function filters(onChange) {
  const seconds = () => h("input", { type: "number", min: 0, step: "any" });
  const controls = {
    category: h(
      "select",
      null,
      option("", "Any"),
      Object.entries(CATEGORIES).map(([value, text]) => option(value, text)),
    ),
    folder: h("input", { placeholder: "Such as field/2024" }),
    min_duration: seconds(),
    max_duration: seconds(),
    hits: h("select", null, option("", "Best per sound"), option("all", "Every one")),
  };
  const adder = h("select", { onchange: () => labels.add(adder.value) });
  const chosen = h(".chosen");
  const labels = new Set();
  const clear = button("Clear filters", () => self.set([]), { kind: "link" });
  const element = h(
    ".filters",
    { hidden: true, onchange: changed },
    field("Label", adder),
    field("Category", controls.category),
    field("Folder", controls.folder),
    field("At least (s)", controls.min_duration),
    field("At most (s)", controls.max_duration),
    field("Matches", controls.hits),
    chosen,
  );
  const toggle = button("Filters", () => open(element.hidden), { "aria-expanded": false });

  function open(wanted) {
    element.hidden = !wanted;
    toggle.ariaExpanded = wanted;
  }

  function listLabels() {
    const others = library.detail.labels.map(({ label }) => label).filter((label) => !labels.has(label));
    fill(
      adder,
      option("", labels.size ? "Add another…" : "Any"),
      others.map((label) => option(label)),
    );
  }

  function changed() {
    const remove = (label) => () => labels.delete(label) && changed();
    const count = labels.size + Object.values(controls).filter(({ value }) => value).length;
    const chips = [...labels].map((label) =>
      button(label, remove(label), { glyph: "no", title: "Remove this filter" }),
    );
    fill(chosen, chips, count > 0 && clear);
    fill(toggle.firstChild, count ? `Filters (${count})` : "Filters");
    listLabels();
    onChange();
  }

  const self = {
    element,
    toggle,
    values: () => ({
      label: [...labels],
      ...Object.fromEntries(Object.entries(controls).map(([name, { value }]) => [name, value.trim()])),
    }),
    /** Whether any sound is left out. */
    active: () => Object.entries(self.values()).some(([name, value]) => name !== "hits" && value.length),
    /** Drop every filter but these labels. */
    set(wanted) {
      labels.clear();
      wanted.forEach((label) => labels.add(label));
      Object.values(controls).forEach((control) => (control.value = ""));
      if (wanted.length) open(true);
      changed();
    },
  };
  library.on("refit", listLabels);
  listLabels();
  return self;
}
