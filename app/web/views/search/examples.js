// The examples of a search: files and library sounds to be like, and library sounds to be unlike.

import { fill, h, iconButton } from "../../core/dom.js";
import { baseName, span } from "../../core/format.js";
import { icon } from "../../core/icons.js";
import { partOf } from "../../sound/row.js";
import { fileSource, soundSource } from "../../sound/sources.js";
import { regionPicker, SIZE, VIEW_SECONDS } from "./region.js";

/** Asking for its picture tells how long the file is, and fails if it is not audio. */
export async function fileExample(file) {
  const source = fileSource(file);
  const { duration } = await source.picture({ start: 0, end: VIEW_SECONDS, ...SIZE }).catch((error) => {
    throw new Error(`${file.name}: ${error.message}`);
  });
  return { name: file.name, file, source, duration, part: null };
}

export function soundExample(sound, part) {
  return { name: baseName(sound.path), id: sound.id, source: soundSource(sound), duration: sound.duration, part };
}

/** A verdict on a long recording is about its match, and one on a short sound about all of it. */
const judged = (sound) => soundExample(sound, sound.duration > VIEW_SECONDS / 2 ? partOf(sound) : null);

export function exampleSet(onChange) {
  const chips = h("ul.examples", { "aria-label": "Examples" });
  const stage = h("");
  let open = null;
  let picker = null;

  function draw(wanted = open) {
    const next = self.like.includes(wanted) ? wanted : (self.like[0] ?? null);
    if (next !== open) {
      picker?.discard();
      open = next;
      picker = open && regionPicker(open, changed);
      fill(stage, picker?.element);
    }
    fill(
      chips,
      self.like.map((example) => chip(example, "more")),
      self.unlike.map((example) => chip(example, "less")),
    );
    self.element.hidden = !chips.children.length;
  }

  function chip(example, kind) {
    const text = [
      icon(kind),
      h("span", null, example.name),
      example.part && kind === "more" && h("small", null, span(example.part)),
    ];
    const onclick = () => {
      draw(example);
      chips.querySelector("[aria-pressed=true]").focus();
    };
    const name =
      kind === "more"
        ? h("button", { type: "button", "aria-pressed": example === open, onclick }, text)
        : h("span", null, text);
    const remove = () =>
      self.set(
        self.like.filter((other) => other !== example),
        self.unlike.filter((other) => other !== example),
      );
    return h(
      `li.${kind}`,
      { title: `${kind === "more" ? "More" : "Less"} like ${example.name}` },
      name,
      iconButton("no", `Remove ${example.name}`, remove),
    );
  }

  function changed() {
    draw();
    onChange();
  }

  const self = {
    element: h("", { hidden: true }, chips, stage),
    like: [],
    unlike: [],
    set(like, unlike = []) {
      Object.assign(self, { like, unlike });
      changed();
    },
    add(examples) {
      self.like.push(...examples);
      draw(examples[0]);
      onChange();
    },
    has: (side, sound) => self[side].some(({ id }) => id === sound.id),
    /** `side` is "like" or "unlike". Giving the same verdict again takes it back. */
    judge(side, sound) {
      const others = (examples) => examples.filter(({ id }) => id !== sound.id);
      const next = { like: others(self.like), unlike: others(self.unlike) };
      if (!self.has(side, sound)) next[side].push(judged(sound));
      self.set(next.like, next.unlike);
    },
    play: () => picker?.toggle(),
  };
  return self;
}
