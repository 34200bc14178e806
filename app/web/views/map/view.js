// The library as a map, on which sounds that are alike lie together.

import { call } from "../../core/api.js";
import { fill, h, iconButton, inParts } from "../../core/dom.js";
import { number } from "../../core/format.js";
import { labelColour, library } from "../../core/library.js";
import { loader, noSoundsState, notifyError } from "../../core/notices.js";
import { soundList } from "../../sound/list.js";
import { plot } from "./plot.js";

const ZOOM_STEP = 1.6;

export function mapView() {
  const list = soundList("The chosen sound");
  const canvas = plot(pick);
  const legend = h(".legend.card", { role: "group", "aria-label": "Show one label" });
  const zoomIn = () => canvas.zoom(ZOOM_STEP);
  const zoomOut = () => canvas.zoom(1 / ZOOM_STEP);
  const tools = h(
    ".tools",
    null,
    iconButton("plus", "Zoom in", zoomIn),
    iconButton("minus", "Zoom out", zoomOut),
    iconButton("fit", "Show everything", canvas.fit),
  );
  const hint = h(
    "p.hint",
    null,
    "Click a dot to hear it, or use the arrow keys. Drag to move, and scroll or pinch to zoom.",
  );
  const drawn = h(
    ".map",
    null,
    h(".card.flush", null, canvas.element, tools),
    legend,
    h(".chosen", null, hint, list.element),
  );
  const body = h("");
  let picked;
  let only;

  async function pick(id) {
    picked = id;
    const sound = await call(library.path(`sounds/${id}`)).catch(notifyError);
    if (!sound || picked !== id) return;
    hint.hidden = true;
    list.set([sound]);
    list.audition(0);
  }

  function light(label) {
    only = label;
    canvas.light(only);
  }

  function legendEntry([label, count]) {
    const onclick = () => {
      light(only === label ? undefined : label);
      for (const other of legend.querySelectorAll(".swatch")) other.ariaPressed = other === entry && only !== undefined;
    };
    const properties = { type: "button", "--colour": labelColour(label), "aria-pressed": only === label, onclick };
    const entry = h("button.swatch", properties, h("span", null, label ?? "no label"), h("small", null, number(count)));
    return entry;
  }

  function render(map) {
    if (!map?.ids.length) return noSoundsState();
    const counts = new Map([...map.labels, null].map((label) => [label, 0]));
    for (const index of map.label) {
      const label = map.labels[index] ?? null;
      counts.set(label, counts.get(label) + 1);
    }
    if (!counts.get(only)) light(undefined);
    canvas.set(map);
    const entries = h("");
    const scrolled = legend.scrollTop;
    fill(
      legend,
      entries,
      inParts(
        entries,
        [...counts].filter(([, count]) => count),
        legendEntry,
        200,
      ),
    );
    legend.scrollTop = scrolled;
    return drawn;
  }

  const load = loader(body, "the map", () => (library.detail.sounds ? call(library.path("map")) : null), render);
  const advice = "Sounds that are alike lie together. A dot has a given label, and a ring a predicted one.";
  const element = h(".view", null, h("header", null, h("h1", null, "Map"), h("p", null, advice)), body, list.dock);
  library.on("refit", () => element.isConnected && load());

  const steps = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  const arrows = Object.fromEntries(
    Object.entries(steps).map(([key, towards]) => [key, () => canvas.step(...towards)]),
  );
  return {
    element,
    show: load,
    keys: { ...list.keys, ...arrows, "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: canvas.fit },
  };
}
