// The bar at the foot of a view, with which the selected sound is labelled.

import { call } from "../core/api.js";
import { button, fill, h } from "../core/dom.js";
import { baseName } from "../core/format.js";
import { labelColour, labelRank, library } from "../core/library.js";
import { askForLabel, canConfirm, canReject, confirm, recentLabels, reject, setLabel, undo } from "./labelling.js";

const DIGITS = 9;
const SETTLE_MS = 200;
const SAMPLE_SECONDS = 30;

/** Too many labels for the digits: those of the sounds most like this one, the latest used, then any. */
async function likelyLabels(sound) {
  const part = sound.duration > SAMPLE_SECONDS && { start: sound.start ?? 0, end: (sound.start ?? 0) + SAMPLE_SECONDS };
  const asking = call(library.path(`sounds/${sound.id}/similar`), { parameters: { limit: 40, ...part } });
  const { query, results } = await asking.catch(() => ({ query: { labels: [] }, results: [] }));
  const likely = [sound.suggestion, ...query.labels.slice(0, 4).map(({ label }) => label), ...recentLabels.slice(0, 3)];
  const known = new Set(library.detail.labels.map(({ label }) => label));
  const all = new Set([...likely, ...results.map(({ label }) => label), ...known]);
  return [...all].filter((label) => known.has(label)).slice(0, DIGITS);
}

export function labelDock() {
  const verdicts = h(".verdicts");
  const digits = h(".choices");
  const element = h("section.dock", { hidden: true, "aria-label": "Label the selected sound" }, verdicts, digits);
  let sound = null;
  let choices = [];
  let timer;

  function offer(labels) {
    digits.hidden = !library.detail.labels.length;
    if (JSON.stringify(labels) === JSON.stringify(choices)) return;
    choices = labels;
    const choice = (label, index) =>
      button(label, () => setLabel(sound, label), {
        key: `${index + 1}`,
        kind: "choice",
        "--colour": labelColour(label),
      });
    fill(digits, labels.map(choice));
  }

  function findChoices() {
    clearTimeout(timer);
    const labels = library.detail.labels.map(({ label }) => label);
    if (labels.length <= DIGITS) return offer(labels.sort((a, b) => labelRank(a) - labelRank(b)));
    offer([]);
    const asked = sound;
    timer = setTimeout(async () => {
      const likely = await likelyLabels(asked);
      if (sound?.id === asked.id) offer(likely);
    }, SETTLE_MS);
  }

  library.on("change", () => sound && library.detail.labels.length <= DIGITS && findChoices());

  const name = h("span.name");
  const yes = button("Confirm", () => confirm(sound), { glyph: "yes", key: "Y" });
  const no = button("Reject", () => reject(sound), { glyph: "no", key: "N" });
  const edit = button("Label…", () => askForLabel(sound), { glyph: "edit", key: "L" });
  fill(verdicts, name, yes, no, edit, button("Undo", undo, { glyph: "undo", key: "U" }));

  const ifSelected = (action) => () => sound && action(sound);
  const digitKey = (_, index) => [index + 1, ifSelected(() => choices[index] && setLabel(sound, choices[index]))];
  return {
    element,
    keys: {
      y: ifSelected(confirm),
      n: ifSelected(reject),
      l: ifSelected(askForLabel),
      ...Object.fromEntries(Array.from({ length: DIGITS }, digitKey)),
    },
    show(selected) {
      const another = selected?.id !== sound?.id;
      sound = selected;
      element.hidden = !sound;
      if (!sound) return;
      fill(name, baseName(sound.path));
      fill(yes.querySelector("span"), sound.suggestion ? "Keep" : "Confirm");
      yes.disabled = !canConfirm(sound);
      no.disabled = !canReject(sound);
      if (another) findChoices();
    },
  };
}
