// Files and folders dropped anywhere on the page.

import { notifyError } from "../core/notices.js";

const asked = (method) => new Promise(method);

/** The files in and under a dropped entry, named by their paths. */
async function filesOf(entry) {
  if (entry.isFile) {
    const file = await asked(entry.file.bind(entry));
    return [new File([file], entry.fullPath.slice(1))];
  }
  const reader = entry.createReader();
  const entries = [];
  for (let some; (some = await asked(reader.readEntries.bind(reader))).length;) entries.push(...some);
  return (await Promise.all(entries.map(filesOf))).flat();
}

export function listenForDrops(onFiles) {
  const highlight = (on) => document.body.classList.toggle("dropping", on);
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    highlight(true);
  });
  addEventListener("dragleave", (event) => event.relatedTarget || highlight(false));
  addEventListener("drop", (event) => {
    highlight(false);
    const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
    if (!items.length) return;
    event.preventDefault();
    const lists = items.map((item) =>
      item.webkitGetAsEntry()?.isDirectory ? filesOf(item.webkitGetAsEntry()) : item.getAsFile(),
    );
    Promise.all(lists).then((found) => onFiles(found.flat()), notifyError);
  });
}
