// The map's canvas. A sound is known here by its index in the columns of the API's answer.

import { fill, h } from "../../core/dom.js";
import { clamp } from "../../core/format.js";
import { labelColour } from "../../core/library.js";
import { dotPainter, pixelOf, withAlpha } from "./dots.js";
import { listenForGestures } from "./gestures.js";
import { anchors, writeNames } from "./names.js";

const MARGIN = 24;
const REACH = 14;
const MOST_ZOOM = 400;

export function plot(onPick) {
  const canvas = h("canvas", {
    tabIndex: 0,
    role: "application",
    "aria-label": "Map of the sounds. The arrow keys move between them.",
  });
  const ring = h(".ring", { hidden: true });
  const tip = h(".tip", { hidden: true });
  const element = h(".plot", null, canvas, ring, tip);
  const context = canvas.getContext("2d");
  // `x` and `y` are the place, from 0 to 1, at the centre of the canvas.
  const camera = { x: 0.5, y: 0.5, zoom: 1 };
  let map = { ids: [], x: [], y: [], labels: [], label: [], given: [] };
  let pixels = [];
  let named = [];
  let [width, height, image, frame] = [0, 0, null, 0];
  let selected = -1;
  let only;

  const scales = () => [width, height].map((size) => (size - 2 * MARGIN) * camera.zoom);
  const nameOf = (index) => map.labels[map.label[index]] ?? null;
  const isLit = (index) => only === undefined || nameOf(index) === only;

  /** Calls `visit(index, x, y)` for every sound, with its place on the canvas. */
  function each(visit) {
    const [across, down] = scales();
    const [left, top] = [width / 2 - camera.x * across, height / 2 - camera.y * down];
    for (let index = 0; index < map.ids.length; index++)
      visit(index, left + map.x[index] * across, top + map.y[index] * down);
  }

  function placeOf(index) {
    const [across, down] = scales();
    return [width / 2 + (map.x[index] - camera.x) * across, height / 2 + (map.y[index] - camera.y) * down];
  }

  function pin(marker, index) {
    marker.hidden = index < 0;
    if (index >= 0)
      marker.style.translate = placeOf(index)
        .map((value) => `${value}px`)
        .join(" ");
  }

  function draw() {
    frame = 0;
    if (!image) return;
    let visible = 1;
    each((_, x, y) => (visible += x >= 0 && y >= 0 && x < width && y < height));
    const ratio = image.width / width;
    const paint = dotPainter(image, ratio * clamp(0.2 * Math.sqrt((width * height) / visible), 1, 7));
    each((index, x, y) => {
      const pixel = pixels[map.label[index] + 1];
      paint(
        x * ratio,
        y * ratio,
        isLit(index) ? pixel : withAlpha(pixel, 0.1),
        map.given[index] || map.label[index] < 0,
      );
    });
    context.putImageData(image, 0, 0);
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    const names = named.filter(({ index }) => isLit(index)).map(({ label, index }) => [label, ...placeOf(index)]);
    writeNames(context, names, width);
    pin(ring, selected);
  }

  const redraw = () => (frame ||= requestAnimationFrame(draw));

  /** The lit sound of the least `cost(dx, dy)` from a place, or -1 if none costs less than `most`. */
  function cheapest([fromX, fromY], cost, most = Infinity) {
    let best = -1;
    each((index, x, y) => {
      const value = cost(x - fromX, y - fromY);
      if (value < most && isLit(index)) [best, most] = [index, value];
    });
    return best;
  }

  const squared = (dx, dy) => dx * dx + dy * dy;
  const under = (place) => cheapest(place, squared, REACH ** 2);

  function pan(dx, dy) {
    const [across, down] = scales();
    camera.x = clamp(camera.x - dx / across, 0, 1);
    camera.y = clamp(camera.y - dy / down, 0, 1);
    tip.hidden = true;
    redraw();
  }

  function zoom(factor, [x, y] = selected < 0 ? [width / 2, height / 2] : placeOf(selected)) {
    const before = camera.zoom;
    camera.zoom = clamp(before * factor, 1, MOST_ZOOM);
    const shift = 1 - camera.zoom / before;
    pan((x - width / 2) * shift, (y - height / 2) * shift);
  }

  function pick(index) {
    if (index < 0) return;
    pin(ring, (selected = index));
    onPick(map.ids[index]);
  }

  function hover(place) {
    const index = place ? under(place) : -1;
    canvas.classList.toggle("over", index >= 0);
    pin(tip, index);
    if (index >= 0)
      fill(
        tip,
        h("span", null, nameOf(index) === null ? "no label" : nameOf(index) + (map.given[index] ? "" : " (predicted)")),
      );
  }

  /** Pick the nearest sound in a direction, and bring it into sight. */
  function step(towardsX, towardsY) {
    const ahead = (dx, dy) => {
      const along = dx * towardsX + dy * towardsY;
      return along > 1e-6 ? along + 2 * Math.abs(dx * towardsY - dy * towardsX) : Infinity;
    };
    const index = selected < 0 ? cheapest([width / 2, height / 2], squared) : cheapest(placeOf(selected), ahead);
    if (index < 0) return;
    const [x, y] = placeOf(index);
    pan(clamp(x, MARGIN, width - MARGIN) - x, clamp(y, MARGIN, height - MARGIN) - y);
    pick(index);
  }

  listenForGestures(canvas, { pan, zoom, hover, pick: (place) => pick(under(place)) });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
  new MutationObserver(redraw).observe(document.documentElement, { attributeFilter: ["data-theme"] });
  new ResizeObserver(([{ contentRect }]) => {
    ({ width, height } = contentRect);
    const ratio = Math.min(2, devicePixelRatio);
    [canvas.width, canvas.height] = [Math.round(width * ratio), Math.round(height * ratio)];
    image = canvas.width && canvas.height ? context.createImageData(canvas.width, canvas.height) : null;
    draw();
  }).observe(element);

  return {
    element,
    step,
    zoom,
    fit: () => Object.assign(camera, { x: 0.5, y: 0.5, zoom: 1 }) && redraw(),
    set(answer) {
      selected = answer.ids.indexOf(map.ids[selected]);
      map = answer;
      named = anchors(map);
      pixels = [
        withAlpha(pixelOf(labelColour(null)), map.labels.length ? 0.5 : 0.9),
        ...map.labels.map((label) => pixelOf(labelColour(label))),
      ];
      redraw();
    },
    /** Dim every sound but those of one label. `null` is no label, and `undefined` lights them all. */
    light(label) {
      only = label;
      redraw();
    },
  };
}
