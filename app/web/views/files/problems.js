// The files that were skipped, partly read or lost, and why.

import { call } from "../../core/api.js";
import { h, inParts } from "../../core/dom.js";
import { number } from "../../core/format.js";
import { library } from "../../core/library.js";
import { loader } from "../../core/notices.js";

export function problemList(title, problems) {
  if (!problems.length) return null;
  const list = h("ul.problems");
  const more = inParts(
    list,
    problems,
    ({ path, reason }) => h("li", null, h("span.name", null, path), h("span", null, reason)),
    50,
  );
  return [h("h3", null, `${title} (${number(problems.length)})`), list, more];
}

function render({ skipped = [], warnings = [], missing = [] }) {
  const lost = missing.map((path) => ({
    path,
    reason: "not found when its folder was last indexed; its labels are kept",
  }));
  const lists = [problemList("Skipped", skipped), problemList("Warnings", warnings), problemList("Missing", lost)];
  return lists.some(Boolean)
    ? lists
    : h("p.hint", null, "None. A file that cannot be used is listed here, with the reason.");
}

export function problemsPanel() {
  const body = h("");
  const load = loader(body, "the report", () => (library.exists ? call(library.path("report")) : {}), render);
  return { element: h("section.card", null, h("h2", null, "Files with problems"), body), load };
}
