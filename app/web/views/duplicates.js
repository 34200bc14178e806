// Groups of files that hold the same audio. They are shown, and never deleted or merged.

import { call } from "../core/api.js";
import { button, h } from "../core/dom.js";
import { counted } from "../core/format.js";
import { library } from "../core/library.js";
import { emptyState, loader, noSoundsState } from "../core/notices.js";
import { soundList } from "../sound/list.js";

const PAGE = 60;
const KINDS = { identical: "Identical files", "same recording": "The same recording" };

export function duplicatesView() {
  const list = soundList("Duplicates", { heading: (sound) => sound.heading });
  const body = h("");
  const count = h("h2");
  const more = button("Show more", () => extend(shown + PAGE), { kind: "more" });
  const found = h("", null, h(".heading", null, count), list.element, more);
  let sounds = [];
  let shown = PAGE;

  function extend(wanted) {
    shown = wanted;
    list.set(sounds.slice(0, shown));
    more.hidden = shown >= sounds.length;
  }

  function render({ groups }) {
    sounds = groups.flatMap(({ kind, sounds: members }, group) =>
      members.map((sound, index) => ({
        ...sound,
        group,
        heading: !index && `${KINDS[kind] ?? kind} · ${counted(members.length, "file")}`,
      })),
    );
    extend(shown);
    count.textContent = counted(groups.length, "group");
    if (groups.length) return found;
    return library.detail.sounds
      ? emptyState(
          "copies",
          "No duplicates",
          "Every sound here is a different recording. Look again after adding more.",
        )
      : noSoundsState();
  }

  const load = loader(
    body,
    "the duplicates",
    () => (library.detail.sounds ? call(library.path("duplicates")) : { groups: [] }),
    render,
  );
  const advice = "Files that hold the same audio, even in another format. Nothing is ever deleted or merged for you.";
  const element = h(
    ".view",
    null,
    h("header", null, h("h1", null, "Duplicates"), h("p", null, advice)),
    body,
    list.dock,
  );
  library.on("refit", () => element.isConnected && load());
  return { element, keys: list.keys, show: load };
}
