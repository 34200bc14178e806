// The review queue: the sounds whose labels would teach most, and those whose labels look wrong.

import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { library } from "../core/library.js";
import { emptyState, loader, noSoundsState } from "../core/notices.js";
import { soundList } from "../sound/list.js";
import { statistics } from "./statistics.js";

const SHOWN = 12;
const MOST = 200;
const REASONS = {
  new: ["Something new", "Unlike any labelled sound"],
  uncertain: ["Uncertain", "Between two labels"],
  suspect: ["Suspect", "Its label may be wrong"],
};

function reason(sound) {
  const [title, why] = REASONS[sound.reason];
  return h(`.reason.${sound.reason}`, null, h("strong", null, title), h("span", null, why));
}

export function reviewView() {
  const list = soundList("Review queue", { aside: reason });
  const body = h("");
  // Sounds that were answered do not come back on this visit.
  const passed = new Set();
  let restored = null;

  async function fetchQueue() {
    if (!library.detail.sounds) return [];
    const { items } = await call(library.path("review"), {
      parameters: { limit: Math.min(MOST, SHOWN + passed.size) },
    });
    return items;
  }

  /** What is being heard stays where it is. The rest of the queue follows the latest labels. */
  function render(items) {
    const kept = list.sounds().slice(0, list.position() + 1);
    const back = restored && [restored];
    const queue = new Map([...(back ?? []), ...kept, ...items].map((sound) => [sound.id, sound]));
    const waiting = [...queue.values()].filter(({ id }) => !passed.has(id));
    list.set(waiting.slice(0, kept.length + SHOWN));
    if (back || list.position() < 0) list.select(0);
    restored = null;
    if (waiting.length) return list.element;
    if (!library.detail.sounds) return noSoundsState();
    return emptyState(
      "yes",
      "Nothing left to review",
      "Add more sounds, or search and correct what you find.",
      h("a.plain", { href: "#search" }, "Search"),
    );
  }

  const load = loader(body, "the review queue", fetchQueue, render);
  const answered = new Map();
  const advice =
    "The sounds whose labels would teach most, and those whose labels look wrong. Listen, then answer in the bar below.";
  const element = h(
    ".view.review",
    null,
    h("header", null, h("h1", null, "Review"), h("p", null, advice)),
    statistics(),
    body,
    list.dock,
  );
  const whenShown = (listener) => (detail) => element.isConnected && listener(detail);

  library.on(
    "judged",
    whenShown(({ id }) => {
      const position = list.sounds().findIndex((sound) => sound.id === id);
      if (position < 0) return;
      passed.add(id);
      answered.set(id, list.sounds()[position]);
      list.set(list.sounds().filter((sound) => sound.id !== id));
      list.audition(position);
    }),
  );
  library.on(
    "labels",
    whenShown((id) => {
      passed.delete(id);
      restored = answered.get(id) ?? null;
      load();
    }),
  );
  library.on("label", whenShown(load));
  library.on("refit", whenShown(load));

  return {
    element,
    keys: list.keys,
    show() {
      passed.clear();
      list.set([]);
      load();
    },
  };
}
