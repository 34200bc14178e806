// One sound in a list: its picture, its name, its label, and what can be done with it.

import { fill, h, iconButton } from "../core/dom.js";
import { saveCut, saveWhole } from "../core/downloads.js";
import { baseName, folderOf, percent, span, time } from "../core/format.js";
import { labelColour } from "../core/library.js";
import { askForLabel } from "./labelling.js";
import { prepare } from "./player.js";
import { soundSource } from "./sources.js";
import { spectrogram } from "./spectrogram.js";

const WHOLE_UP_TO = 30;
const LONGEST_VIEW = 110;

/** The matching part of a search result, unless that is all of it. */
export function partOf({ start, end, duration }) {
  return start !== undefined && end - start < duration - 0.05 ? { start, end } : null;
}

/** A short sound is drawn whole, and a long one around its match. */
function viewOf(sound) {
  if (sound.duration <= WHOLE_UP_TO) return { start: 0, end: sound.duration };
  const { start, end } = partOf(sound) ?? { start: 0, end: WHOLE_UP_TO - 5 };
  const from = Math.max(0, Math.floor(start - 5));
  return { start: from, end: Math.min(sound.duration, Math.ceil(end + 5), from + LONGEST_VIEW) };
}

/** Go to the search view, with a library sound as its one example. */
export function searchFrom(sound) {
  const hash = `#search?${new URLSearchParams({ like: sound.id, ...partOf(sound) })}`;
  if (location.hash === hash) dispatchEvent(new Event("hashchange"));
  else location.hash = hash;
}

function labelChip(sound) {
  const source = sound.label_source === "predicted" ? `predicted ${percent(sound.confidence)}` : sound.label_source;
  const properties = {
    type: "button",
    title: "Change the label",
    "--colour": labelColour(sound.label),
    onclick: () => askForLabel(sound),
  };
  return [
    h(`button.chip.${sound.label_source ?? "unknown"}`, properties, h("span", null, sound.label ?? "no label")),
    source && h("span.source", null, source),
    sound.suggestion && h("span.suspect", null, `sounds like ${sound.suggestion}`),
  ];
}

/** `aside(sound)` and `actions(sound)` give what a view adds to its rows. */
export function soundRow(sound, { aside = () => null, actions = () => null }) {
  const source = soundSource(sound);
  const part = partOf(sound);
  const view = viewOf(sound);
  const picture = spectrogram(source, view, { width: 480, height: 96 });
  picture.range = { start: part?.start ?? 0, end: sound.duration };
  picture.mark(sound.start === undefined ? null : sound);
  picture.element.onclick = (event) => picture.playFrom(event, sound.duration);

  const label = h(".labelled");
  const extra = h(".aside");
  const facts = [part ? `${span(part)} of ${time(sound.duration)}` : time(sound.duration), folderOf(sound.path)];
  const about = h(
    ".about",
    null,
    h("span.name", { title: sound.path }, baseName(sound.path)),
    label,
    h("span.facts", null, facts.filter(Boolean).join(" · ")),
  );
  const tools = h(
    ".tools",
    null,
    actions(sound),
    iconButton("search", "Search from this sound", () => searchFrom(sound)),
    iconButton("download", "Download the whole file", () => saveWhole(sound)),
    sound.start !== undefined && iconButton("cut", "Download the matching part", () => saveCut(sound, sound)),
  );
  const row = {
    element: h("li.sound", { tabIndex: -1 }, picture.playButton, picture.element, about, extra, tools),
    picture,
    sound,
    prepare: () => prepare(source, picture.range),
    update(changes) {
      row.sound = { ...row.sound, ...changes };
      if (label.contains(document.activeElement)) row.element.focus();
      fill(label, labelChip(row.sound));
      fill(extra, aside(row.sound));
    },
  };
  row.update();
  return row;
}
