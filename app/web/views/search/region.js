// An example's spectrogram, over which a drag chooses the part to search with. Two fields do the same by keyboard.

import { button, field, fill, h } from "../../core/dom.js";
import { clamp, span, time } from "../../core/format.js";
import { spectrogram } from "../../sound/spectrogram.js";

export const VIEW_SECONDS = 60;
export const SIZE = { width: 1200, height: 160 };
const LEAST_DRAG_PIXELS = 5;

/** Sets `example.part` and calls `onChange`. A long sound is seen a minute at a time. */
export function regionPicker(example, onChange) {
  const { source, duration } = example;
  const stage = h(".stage");
  const axis = h(".axis", { "aria-hidden": true });
  const seconds = () => h("input", { type: "number", min: 0, step: "any", onchange: typed });
  const [from, to] = [seconds(), seconds()];
  const whole = button("Use all of it", () => choose(null), { kind: "link" });
  const hint = h("span.hint", null, "Drag over the picture to search with a part.");
  const slider = h("input", {
    type: "range",
    max: Math.ceil(duration - VIEW_SECONDS),
    "aria-label": "The minute that is shown",
    oninput: () => drawAxis(viewAt(slider.valueAsNumber)),
    onchange: () => look(slider.valueAsNumber),
  });
  let picture;
  let view;

  function viewAt(second) {
    const start = clamp(Math.floor(second), 0, Math.max(0, Math.ceil(duration - VIEW_SECONDS)));
    return { start, end: Math.min(duration, start + VIEW_SECONDS) };
  }

  function drawAxis({ start, end }) {
    fill(
      axis,
      [0, 1, 2, 3, 4].map((quarter) => h("span", null, time(start + (quarter * (end - start)) / 4))),
    );
    slider.ariaValueText = span({ start, end });
  }

  function look(second) {
    view = viewAt(second);
    slider.value = view.start;
    picture?.discard();
    picture = spectrogram(source, view, SIZE);
    picture.element.onpointerdown = drag;
    fill(stage, picture.playButton, picture.element);
    drawAxis(view);
    show(example.part);
  }

  function show(part) {
    picture.mark(part);
    picture.range = part ?? { start: view.start, end: duration };
    from.value = Number((part?.start ?? 0).toFixed(3));
    to.value = Number((part?.end ?? duration).toFixed(3));
    whole.hidden = !part;
    hint.hidden = Boolean(part);
  }

  function choose(part) {
    show((example.part = part));
    onChange();
  }

  function typed({ target }) {
    const start = clamp(from.valueAsNumber || 0, 0, duration);
    let end = Math.min(to.valueAsNumber || duration, duration);
    if (end <= start && target === from) end = Math.min(duration, start + VIEW_SECONDS / 10);
    if (end <= start) return show(example.part);
    if (start < view.start || start >= view.end) look(start - 5);
    choose({ start, end });
  }

  function drag(down) {
    if (down.button) return;
    const { element } = picture;
    const anchor = picture.timeAt(down);
    const partAt = (event) => {
      const [start, end] = [anchor, picture.timeAt(event)].sort((a, b) => a - b);
      return Math.abs(event.clientX - down.clientX) >= LEAST_DRAG_PIXELS && end > start ? { start, end } : null;
    };
    element.setPointerCapture(down.pointerId);
    element.onpointermove = (event) => show(partAt(event) ?? example.part);
    element.onpointerup = element.onpointercancel = (event) => {
      element.onpointermove = element.onpointerup = element.onpointercancel = null;
      if (event.type === "pointerup" && partAt(event)) return choose(partAt(event));
      show(example.part);
      if (event.type === "pointerup") picture.playFrom(down, duration);
    };
  }

  look((example.part?.start ?? 0) - 5);
  const bounds = h(".bounds", null, field("From (s)", from), field("To (s)", to), whole, hint);
  return {
    element: h(".region", null, stage, axis, duration > VIEW_SECONDS && slider, bounds),
    toggle: () => picture.toggle(),
    discard: () => picture.discard(),
  };
}
