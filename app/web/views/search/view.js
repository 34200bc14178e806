// Search with files, recordings, library sounds and words.

import { call } from "../../core/api.js";
import { button, chooseFiles, fill, h, option } from "../../core/dom.js";
import { icon } from "../../core/icons.js";
import { library } from "../../core/library.js";
import { notify, notifyError } from "../../core/notices.js";
import { exampleSet, fileExample, soundExample } from "./examples.js";
import { filters } from "./filters.js";
import { recordButton } from "./recorder.js";
import { results } from "./results.js";

const TYPING_MS = 300;
const MOST_FILES = 20;

export function searchView() {
  const examples = exampleSet(changed);
  const narrowing = filters(changed);
  const found = results(examples, narrowing, () => ({ [mode.value]: words.value.trim(), ...narrowing.values() }));
  let typing;
  let stale = true;

  const words = h("input", {
    type: "search",
    "aria-label": "Keywords",
    placeholder: "Name, label or tag",
    oninput() {
      clearTimeout(typing);
      typing = setTimeout(changed, TYPING_MS);
    },
    onkeydown(event) {
      if (event.key !== "Enter" && event.key !== "ArrowDown") return;
      event.preventDefault();
      if (event.key === "Enter") changed();
      else found.list.audition(0);
    },
  });
  const modes = [option("keywords", "Keywords"), option("text", "Description")];
  const mode = h(
    "select",
    { "aria-label": "What the words are", hidden: !library.detail.describable, onchange: changed },
    modes,
  );
  const choose = button("Choose a file", () => chooseFiles(addFiles, { multiple: true }), {
    glyph: "upload",
    kind: "primary",
  });
  const reset = button("Start again", startAgain, { kind: "link" });
  const invitation = h(
    ".invitation",
    null,
    h("h1", null, "What does it sound like?"),
    h("p", null, "Drop an audio file anywhere on this page, record one, or type a few words."),
  );
  const controls = h(
    ".controls",
    null,
    choose,
    recordButton((file) => addFiles([file])),
    h(".words", null, icon("search"), words),
    mode,
    narrowing.toggle,
    reset,
  );
  const panel = h(
    "section.card.query",
    { "aria-label": "Query" },
    invitation,
    controls,
    narrowing.element,
    examples.element,
  );

  function changed() {
    clearTimeout(typing);
    stale = false;
    invitation.hidden = !examples.element.hidden;
    reset.hidden = examples.element.hidden;
    fill(choose.lastChild, examples.like.length ? "Add a file" : "Choose a file");
    found.run();
  }

  function startAgain() {
    history.pushState(null, "", "#search");
    words.value = "";
    examples.set([]);
  }

  async function addFiles(files) {
    if (files.length > MOST_FILES)
      return notify(`Search with up to ${MOST_FILES} files. To add sounds to the library, go to Files.`, "problem");
    panel.ariaBusy = true;
    const made = [];
    for (const file of files) await fileExample(file).then((example) => made.push(example), notifyError);
    panel.ariaBusy = false;
    if (made.length) examples.add(made);
  }

  /** `like`, with `start` and `end`, starts from a library sound, and `label` lists a label's sounds. */
  async function follow(link) {
    words.value = "";
    if (!link.has("like")) {
      examples.set([]);
      return narrowing.set(link.getAll("label"));
    }
    const sound = await call(library.path(`sounds/${Number(link.get("like"))}`));
    const [start, end] = ["start", "end"].map((name) => Number(link.get(name)));
    examples.set([soundExample(sound, end > start ? { start, end } : null)]);
    if (narrowing.active()) narrowing.set([]);
  }

  const element = h(".view", null, panel, found.element, found.list.dock);
  const refresh = () => (element.isConnected ? found.refresh() : (stale = true));
  library.on("refit", refresh);
  library.on("labels", refresh);

  const judge = (side) => found.list.withSelected((sound) => examples.judge(side, sound));
  return {
    element,
    drop: addFiles,
    keys: {
      ...found.list.keys,
      "+": judge("like"),
      "=": judge("like"),
      "-": judge("unlike"),
      "/": () => words.select(),
      p: examples.play,
    },
    show(link) {
      if (!link.size) return stale && changed();
      follow(link).catch((error) => {
        notifyError(error);
        changed();
      });
    },
  };
}
