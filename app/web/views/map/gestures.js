// Drag to pan, wheel or pinch to zoom, and click or tap to pick. Positions are in CSS pixels from the top left corner.

const LEAST_DRAG_PIXELS = 5;

export function listenForGestures(element, { pan, zoom, hover, pick }) {
  const pointers = new Map();
  let travelled = 0;
  const placeOf = (event) => [event.offsetX, event.offsetY];

  element.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, placeOf(event));
    travelled = pointers.size > 1 ? Infinity : 0;
  });

  element.addEventListener("pointermove", (event) => {
    const [x, y] = placeOf(event);
    if (!pointers.has(event.pointerId)) return hover([x, y]);
    const [lastX, lastY] = pointers.get(event.pointerId);
    pointers.set(event.pointerId, [x, y]);
    travelled += Math.hypot(x - lastX, y - lastY);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (!other) return pan(x - lastX, y - lastY);
    zoom(Math.hypot(x - other[0], y - other[1]) / (Math.hypot(lastX - other[0], lastY - other[1]) || 1), other);
  });

  element.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && travelled < LEAST_DRAG_PIXELS) pick(placeOf(event));
  });
  element.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  element.addEventListener("pointerleave", () => hover(null));

  const onWheel = (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.002)), placeOf(event));
  };
  element.addEventListener("wheel", onWheel, { passive: false });
}
