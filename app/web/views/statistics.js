// The library in four figures.

import { fill, h } from "../core/dom.js";
import { counted, number, percent } from "../core/format.js";
import { library } from "../core/library.js";

export function statistics() {
  const element = h("dl.statistics");
  const figure = (name, value, note) =>
    h(".card", null, h("dt", null, name), h("dd", null, h("strong", null, value), h("span", null, note)));

  function draw() {
    const { sounds, labelled, labels, accuracy, tested, up_to_date } = library.detail;
    element.hidden = !sounds;
    const predicted = labels.reduce((sum, label) => sum + label.predicted, 0);
    const known = typeof accuracy === "number";
    fill(
      element,
      figure("Labelled", number(labelled), `of ${counted(sounds, "sound")}`),
      figure("Predicted", number(predicted), `${number(Math.max(0, sounds - labelled - predicted))} unknown`),
      figure(
        "Estimated accuracy",
        known ? percent(accuracy) : "–",
        known ? `tested on ${counted(tested, "label")}` : "needs more labels",
      ),
      figure("Model", up_to_date ? "Up to date" : "Refitting…", counted(labels.length, "label")),
    );
  }
  library.on("change", draw);
  draw();
  return element;
}
