// A spectrogram with a marked part, a playhead and a play button. It is fetched once it is nearly in sight.

import { fill, h, iconButton } from "../core/dom.js";
import { clamp } from "../core/format.js";
import { icon } from "../core/icons.js";
import { play, stop } from "./player.js";

// Few at once, so that searching and playing never wait behind a page of pictures.
const AT_ONCE = 2;
const loaders = new WeakMap();
const wanted = new Set();
let loading = 0;

const sight = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) wanted[isIntersecting ? "add" : "delete"](target);
    loadNext();
  },
  { rootMargin: "300px" },
);

function loadNext() {
  for (const element of wanted) {
    if (loading === AT_ONCE) return;
    wanted.delete(element);
    sight.unobserve(element);
    loading++;
    loaders
      .get(element)()
      .finally(() => {
        loading--;
        loadNext();
      });
  }
}

/** `view` is the range that is drawn, and `size` the picture's width and height in pixels. */
export function spectrogram(source, view, size) {
  const canvas = h("canvas", { ...size, role: "img", "aria-label": "Spectrogram" });
  const mark = h(".mark", { hidden: true });
  const playhead = h(".playhead", { hidden: true });
  const element = h(".spectrogram.pending", null, canvas, mark, playhead);
  const playButton = iconButton("play", "Play", () => self.toggle());
  playButton.classList.add("play");
  const share = (time) => clamp((time - view.start) / (view.end - view.start), 0, 1);
  let state = "stopped";

  loaders.set(element, async () => {
    try {
      const { png } = await source.picture({ ...view, ...size });
      const bitmap = await createImageBitmap(png);
      canvas.getContext("2d").drawImage(bitmap, 0, 0);
      bitmap.close();
    } catch (error) {
      element.append(h("span.missing", { title: error.message }, error.message));
    }
    element.classList.remove("pending");
  });
  sight.observe(element);

  function onTime(time) {
    const now = time === null ? "stopped" : time === "waiting" ? time : "playing";
    playhead.hidden = now !== "playing" || time > view.end;
    if (now === "playing") playhead.style.left = `${100 * share(time)}%`;
    if (now === state) return;
    state = playButton.dataset.state = now;
    playButton.title = playButton.ariaLabel = now === "stopped" ? "Play" : "Stop";
    fill(playButton, icon(now === "stopped" ? "play" : "stop"));
  }

  const self = {
    element,
    playButton,
    /** What the play button plays. */
    range: view,
    play: (range = self.range) => play(source, range, onTime),
    playFrom: (pointer, end) =>
      self.play({ start: Math.min(self.timeAt(pointer), 0.99 * view.end + 0.01 * view.start), end }),
    stop: () => state !== "stopped" && stop(),
    toggle: () => (state === "stopped" ? self.play() : stop()),
    /** The time under a pointer, to the millisecond. */
    timeAt({ clientX }) {
      const { left, width } = element.getBoundingClientRect();
      return Math.floor(1000 * (view.start + clamp((clientX - left) / width, 0, 1) * (view.end - view.start))) / 1000;
    },
    mark(part) {
      mark.hidden = !part;
      if (!part) return;
      mark.style.left = `${100 * share(part.start)}%`;
      mark.style.width = `${100 * (share(part.end) - share(part.start))}%`;
    },
    discard() {
      self.stop();
      wanted.delete(element);
      sight.unobserve(element);
    },
  };
  return self;
}
