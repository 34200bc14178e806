// Keyboard shortcuts. They never take a key from a field, a dialog or the browser.

import { h, openDialog } from "../core/dom.js";
import { undo } from "../sound/labelling.js";
import { stop } from "../sound/player.js";

const HELP = [
  ["↓ ↑", "Play the next or the previous sound"],
  ["Space", "Play or stop"],
  ["Y", "Confirm the label"],
  ["N", "Reject the predicted label"],
  ["1 … 9", "Give one of the labels on offer"],
  ["L", "Type a label"],
  ["U", "Undo the last change to labels"],
  ["+ −", "More or less like this result; on the map, zoom"],
  ["P", "Play the example"],
  ["S", "Search from this sound"],
  ["D C", "Download it whole, or cut to the match"],
  ["/", "Go to the keywords"],
  ["Esc", "Stop playing, or leave a field"],
];

export function showKeys() {
  const keys = (text) => text.split(" ").map((key) => (key === "…" ? key : h("kbd", null, key)));
  openDialog(
    "Keyboard shortcuts",
    h(
      "dl.keys",
      null,
      HELP.map(([key, what]) => [h("dt", null, keys(key)), h("dd", null, what)]),
    ),
  );
}

const EVERYWHERE = { "?": showKeys, u: undo, Escape: stop };

export function listenForKeys(keysOfView) {
  // After a click the button keeps the focus, but Space should go on meaning "play".
  let clicked = null;
  addEventListener("click", (event) => (clicked = event.detail ? event.target.closest("button") : null), true);

  addEventListener("keydown", (event) => {
    const { target } = event;
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if (document.querySelector("dialog[open]")) return;
    const key = event.key?.length === 1 ? event.key.toLowerCase() : event.key;
    if (target.matches("input, select, textarea")) {
      if (key !== "Escape") return;
      event.preventDefault();
      return target.blur();
    }
    if (key === " " && target.matches("button, summary") && target !== clicked) return;
    const action = keysOfView()?.[key] ?? EVERYWHERE[key];
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || key.startsWith("Arrow")) action(event);
  });
}
