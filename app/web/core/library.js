// The library that the page shows. Choosing another loads the page afresh.
//
// Events: "change" when its counts or state may have changed; "refit" when searches reflect new sounds or labels;
// "judged" with a sound as a change to its label is sent, and "label" with the sound once it is made;
// "labels" after an undo, a rename or a failed change, with the id of the sound if there is just one.

import { call } from "./api.js";

const POLL_MS = { refitting: 700, idle: 10_000 };
const NOTHING = { sounds: 0, labelled: 0, missing: 0, labels: [], up_to_date: true, accuracy: null, tested: 0 };

const events = new EventTarget();
const labelOrder = new Map();
let timer;
let latest = 0;

export const library = {
  name: "default",
  exists: false,
  reachable: true,
  detail: NOTHING,

  path: (rest = "") => `libraries/${encodeURIComponent(library.name)}${rest && "/"}${rest}`,
  adminPath: (rest) => `admin/${library.path(rest)}`,
  on: (type, listener) => events.addEventListener(type, (event) => listener(event.detail)),
  emit: (type, detail) => events.dispatchEvent(new CustomEvent(type, { detail })),

  /** `changed` says that this page has just changed the library, whose refit may be over before it is seen. */
  async refresh({ changed = false } = {}) {
    const turn = ++latest;
    if (changed) library.detail = { ...library.detail, up_to_date: false };
    const before = library.detail;
    const answer = await call(library.path()).catch((error) => error);
    if (turn !== latest) return;
    library.reachable = !(answer instanceof Error) || answer.status === 404;
    if (library.reachable) {
      library.exists = !(answer instanceof Error);
      library.detail = library.exists ? answer : NOTHING;
    }
    const now = library.detail;
    now.labels.forEach(({ label }) => labelRank(label));
    library.emit("change");
    if (now.up_to_date && JSON.stringify(now) !== JSON.stringify(before)) library.emit("refit");
    clearTimeout(timer);
    timer = setTimeout(poll, now.up_to_date || !now.sounds || !library.reachable ? POLL_MS.idle : POLL_MS.refitting);
  },
};

function poll() {
  if (document.hidden) document.addEventListener("visibilitychange", poll, { once: true });
  else library.refresh();
}

/** The order in which labels were first seen, so that a new one changes no other's colour or key. */
export function labelRank(label) {
  if (!labelOrder.has(label)) labelOrder.set(label, labelOrder.size);
  return labelOrder.get(label);
}

/** Hues a golden angle apart, at three lightnesses, each of which shows on light and on dark. */
export function labelColour(label) {
  if (label === null) return "oklch(0.68 0.01 280)";
  const rank = labelRank(label);
  return `oklch(${[0.64, 0.76, 0.56][rank % 3]} 0.16 ${(255 + 137.5 * rank) % 360})`;
}

export const libraryAddress = (name, view) => `?${new URLSearchParams({ library: name })}#${view}`;
