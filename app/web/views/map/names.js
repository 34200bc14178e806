// Writing each label's name on the map, where its sounds are thickest.

const GRID = 24;
const MOST = 150;
const LINE = 15;

/** `{ label, index }` for the largest labels first, `index` being a sound in the label's fullest cell of a grid. */
export function anchors(map) {
  const cells = new Map();
  const found = map.labels.map((label) => ({ label, index: -1, crowd: 0 }));
  map.label.forEach((label, index) => {
    if (label < 0) return;
    const cell = (label * (GRID + 1) + Math.floor(map.x[index] * GRID)) * (GRID + 1) + Math.floor(map.y[index] * GRID);
    const crowd = (cells.get(cell) ?? 0) + 1;
    cells.set(cell, crowd);
    if (crowd > found[label].crowd) Object.assign(found[label], { index, crowd });
  });
  return found
    .filter(({ crowd }) => crowd)
    .sort((a, b) => b.crowd - a.crowd)
    .slice(0, MOST);
}

/** Write each `[text, x, y]` above its place, unless it would cover an earlier one. Units are CSS pixels. */
export function writeNames(context, names, width) {
  const { color, outlineColor, fontFamily } = getComputedStyle(context.canvas.parentNode);
  const font = `600 11px ${fontFamily}`;
  Object.assign(context, {
    font,
    fillStyle: color,
    strokeStyle: outlineColor,
    lineWidth: 3,
    lineJoin: "round",
    textAlign: "center",
  });
  const written = [];
  for (const [name, placeX, y] of names) {
    const text = name.length > 24 ? `${name.slice(0, 23)}…` : name;
    const half = context.measureText(text).width / 2 + 4;
    const x = Math.max(half, Math.min(width - half, placeX));
    if (placeX < 0 || placeX > width) continue;
    if (written.some((other) => Math.abs(other.y - y) < LINE && Math.abs(other.x - x) < other.half + half)) continue;
    written.push({ x, y, half });
    context.strokeText(text, x, y - 11);
    context.fillText(text, x, y - 11);
  }
}
