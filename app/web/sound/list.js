// A list of sounds to audition and label by keyboard. One row is selected, and the dock belongs to it.

import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { saveCut, saveWhole } from "../core/downloads.js";
import { clamp } from "../core/format.js";
import { library } from "../core/library.js";
import { labelDock } from "./dock.js";
import { searchFrom, soundRow } from "./row.js";

const keyOf = ({ id, start, end, group }) => `${id} ${start} ${end} ${group}`;
const labelOf = ({ label, label_source, confidence, suggestion }) => ({ label, label_source, confidence, suggestion });

/** `options` are those of `soundRow`, and `heading(sound)`, which may give a title to put above a row. */
export function soundList(name, options = {}) {
  const element = h("ol.sounds", { "aria-label": name });
  const dock = labelDock();
  let rows = [];
  let selected = null;

  function select(row) {
    if (row !== selected) selected?.element.removeAttribute("aria-current");
    selected = row ?? null;
    selected?.element.setAttribute("aria-current", "true");
    // Tab passes through the selected row only, and the arrows lead to the others.
    for (const other of rows) {
      const tabIndex = other === (selected ?? rows[0]) ? 0 : -1;
      other.element.querySelectorAll("button").forEach((control) => (control.tabIndex = tabIndex));
    }
    dock.show(selected?.sound ?? null);
  }

  function audition(index) {
    const row = rows[clamp(index, 0, rows.length - 1)];
    if (!row) return;
    select(row);
    row.element.focus({ preventScroll: true });
    row.element.scrollIntoView({ block: "nearest" });
    row.picture.play();
    rows[index + 1]?.prepare();
  }

  function makeRow(sound) {
    const row = soundRow(sound, options);
    for (const type of ["focusin", "click"])
      row.element.addEventListener(type, () => rows.includes(row) && select(row));
    return row;
  }

  /** Rows that stay keep their picture, their selection and their playing. */
  function set(sounds) {
    const old = new Map(rows.map((row) => [keyOf(row.sound), row]));
    const focused = element.contains(document.activeElement);
    rows = sounds.map((sound) => {
      const row = old.get(keyOf(sound));
      old.delete(keyOf(sound));
      row?.update(sound);
      return row ?? makeRow(sound);
    });
    old.forEach((row) => row.picture.discard());
    const titled = (title) => title && h("li.heading", null, title);
    element.replaceChildren(
      ...rows.flatMap((row) => [titled(options.heading?.(row.sound)), row.element]).filter(Boolean),
    );
    select(rows.find((row) => row.sound.id === selected?.sound.id && (row === selected || !rows.includes(selected))));
    if (focused) selected?.element.focus({ preventScroll: true });
  }

  /** Show newer labels without moving any row. */
  function relabel(sounds) {
    const newer = new Map(sounds.map((sound) => [sound.id, labelOf(sound)]));
    for (const row of rows) if (newer.has(row.sound.id)) row.update(newer.get(row.sound.id));
    select(selected);
  }

  library.on("label", (sound) => relabel([sound]));
  library.on("labels", async (id) => {
    if (!rows.some((row) => row.sound.id === id)) return;
    relabel(
      await call(library.path(`sounds/${id}`)).then(
        (sound) => [sound],
        () => [],
      ),
    );
  });

  const position = () => rows.indexOf(selected);
  const withSelected = (action) => () => selected && action(selected.sound);
  return {
    element,
    dock: dock.element,
    set,
    relabel,
    audition,
    position,
    withSelected,
    select: (index) => select(rows[index]),
    sounds: () => rows.map((row) => row.sound),
    keys: {
      ...dock.keys,
      ArrowDown: () => audition(position() + 1),
      ArrowUp: () => audition(position() - 1),
      " ": () => (selected ? selected.picture.toggle() : audition(0)),
      s: withSelected(searchFrom),
      d: withSelected(saveWhole),
      c: withSelected((sound) => sound.start !== undefined && saveCut(sound, sound)),
    },
  };
}
