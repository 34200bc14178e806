// Changing labels. Changes are sent one after another, so that undo meets them in the order they were made.

import { call } from "../core/api.js";
import { button, field, h, openDialog, option } from "../core/dom.js";
import { baseName, counted } from "../core/format.js";
import { library } from "../core/library.js";
import { notify, notifyError } from "../core/notices.js";
import { forOwner } from "../core/session.js";

/** The labels given on this visit, latest first. */
export let recentLabels = [];
let queue = Promise.resolve();

function change(path, options) {
  const answer = queue.then(() => call(library.adminPath(path), { method: "POST", ...options }));
  queue = answer.then(
    () => void library.refresh({ changed: true }),
    () => {},
  );
  return answer;
}

async function changeSound(sound, what, options, news) {
  library.emit("judged", sound);
  try {
    const changed = await change(`sounds/${sound.id}/${what}`, options);
    library.emit("label", changed);
    notify(`${baseName(sound.path)}: ${news(changed)}`);
  } catch (error) {
    library.emit("labels", sound.id);
    notifyError(error);
  }
}

export const setLabel = forOwner((sound, label) => {
  if (label) recentLabels = [...new Set([label, ...recentLabels])];
  const news = (changed) => (label ? `labelled “${changed.label}”` : "label removed");
  return changeSound(sound, "label", { method: "PUT", body: { label } }, news);
});

export const canConfirm = (sound) => sound.label_source === "predicted" || Boolean(sound.suggestion);

export const confirm = (sound) => canConfirm(sound) && setLabel(sound, sound.label);

export const canReject = (sound) => sound.label_source === "predicted";

export const reject = forOwner(
  (sound) =>
    canReject(sound) && changeSound(sound, "reject", { body: { label: sound.label } }, () => `not “${sound.label}”`),
);

export const undo = forOwner(async () => {
  try {
    const { undone, sound } = await change("undo");
    library.emit("labels", sound);
    notify(`Undone: ${undone}`);
  } catch (error) {
    notifyError(error);
  }
});

function labelInput(value, properties) {
  const known = h(
    "datalist",
    { id: "known-labels" },
    library.detail.labels.map(({ label }) => option(label)),
  );
  const input = h("input", {
    value,
    list: known.id,
    maxLength: 200,
    required: true,
    pattern: ".*\\S.*",
    autocomplete: "off",
    ...properties,
  });
  return { input, known };
}

export const askForLabel = forOwner((sound) => {
  const { input, known } = labelInput("", { placeholder: sound.label ?? "Such as door" });
  const remove = () => {
    dialog.close();
    setLabel(sound, null);
  };
  const content = [
    h("p.name", null, sound.path),
    field("Label", input),
    known,
    sound.label_source === "given" && button(`Remove “${sound.label}”`, remove, { kind: "link" }),
  ];
  const dialog = openDialog("Label this sound", content, {
    action: "Save",
    submit: () => void setLabel(sound, input.value),
  });
});

export const askToRename = forOwner((label) => {
  const { input, known } = labelInput(label);
  const advice = h("p", null, "Choose a label that exists to merge the two. Either can be undone.");
  openDialog(`Rename “${label}”`, [advice, field("New name", input), known], {
    action: "Rename",
    async submit() {
      const { changed } = await change("labels/rename", { body: { label, to: input.value } });
      recentLabels = recentLabels.filter((recent) => recent !== label);
      library.emit("labels", null);
      notify(`“${label}” is now “${input.value.trim()}” on ${counted(changed, "sound")}`);
    },
  });
  input.select();
});
