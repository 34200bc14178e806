// Getting sounds and labels in and out.

import { form, request } from "../../core/api.js";
import { button, chooseFiles, field, h, option } from "../../core/dom.js";
import { save } from "../../core/downloads.js";
import { icon } from "../../core/icons.js";
import { library } from "../../core/library.js";
import { notify } from "../../core/notices.js";
import { forOwner } from "../../core/session.js";
import { jobPanel } from "./job.js";
import { problemsPanel } from "./problems.js";

// In a dropped folder these are as likely to be notes, so only loose ones are taken for label files.
const LOOSE_LABEL_FILE = /^[^/]*\.(csv|tsv|txt|json)$/i;

export function filesView() {
  const problems = problemsPanel();
  const job = jobPanel(problems.load);
  const fromFolders = h("input", { type: "checkbox" });
  const replace = h("input", { type: "checkbox" });
  const columns = h("input", { placeholder: "Only if asked for, as in file=clip,label=call" });
  const preset = h("select", null, option("", "Default"), option("offline", "Offline: no model to download"));
  const presetField = field("Analysis", preset);

  function send(what, parameters, fields) {
    if (job.busy) return notify("Wait for the current upload to finish, then add these.", "problem");
    job.send(library.adminPath(what), parameters, form(fields));
  }

  function ingest(files, labels) {
    if (!files.length && !labels.length) return notify("That folder holds no files.", "problem");
    const parameters = {
      labels_from_folders: fromFolders.checked,
      replace: replace.checked,
      columns: columns.value.trim(),
    };
    send("ingest", { ...parameters, preset: library.exists ? null : preset.value }, { files, labels });
  }

  const add = forOwner((files) => {
    const isLabels = (file) => LOOSE_LABEL_FILE.test(file.webkitRelativePath || file.name);
    ingest(
      files.filter((file) => !isLabels(file)),
      files.filter(isLabels),
    );
  });
  const chooser = (text, onFiles, input, look) =>
    button(
      text,
      forOwner(() => chooseFiles(onFiles, input)),
      look,
    );
  const check = (input, text) => h("label.check", null, input, text);

  const adding = h(
    "section.card",
    null,
    h("h2", null, "Add sounds"),
    h(
      ".dropzone",
      null,
      icon("upload"),
      h("p", null, "Drop audio files, folders or a zip here, with a label file if you have one."),
      h(
        ".buttons",
        null,
        chooser("Choose files", add, { multiple: true }, { kind: "primary" }),
        chooser("Choose a folder", add, { webkitdirectory: true }),
        chooser("Import labels", (labels) => ingest([], labels), { multiple: true }),
      ),
    ),
    job.element,
    h(
      ".options",
      null,
      check(fromFolders, "Label each sound with its folder's name"),
      check(replace, "Replace earlier uploads of the same name"),
      field("Columns of the label file", columns),
      presetField,
    ),
  );

  const exportLabels = (format) => () =>
    save(request(library.path("labels"), { parameters: { format } }), `${library.name}-labels.${format}`);
  const backUp = forOwner(() => save(request(library.adminPath("backup")), `${library.name}.zip`));
  const exports = [
    button("Labels as CSV", exportLabels("csv"), { glyph: "download" }),
    button("Labels as JSON", exportLabels("json"), { glyph: "download" }),
    button("Download a backup", backUp, { glyph: "download" }),
  ];
  const restore = chooser("Restore a backup", (file) => send("restore", {}, { file }), {}, { glyph: "upload" });
  const saving = h(
    "section.card",
    null,
    h("h2", null, "Export and backup"),
    h(
      "p.hint",
      null,
      "Exports keep given and predicted labels apart, and can be imported again. To restore a backup, first choose “New library…” in the library picker.",
    ),
    h(".buttons", null, exports, restore),
  );

  function enable() {
    presetField.hidden = restore.disabled = library.exists;
    exports.forEach((control) => (control.disabled = !library.exists));
  }
  library.on("change", enable);
  enable();

  const header = h(
    "header",
    null,
    h("h1", null, "Files"),
    h("p", null, "Add to the library, see what could not be read, and take your work with you."),
  );
  return { element: h(".view", null, header, adding, problems.element, saving), drop: add, show: problems.load };
}
