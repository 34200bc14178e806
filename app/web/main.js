// Start the page: sign in, choose a library, and show the view that the address names.

import { button, fill } from "./core/dom.js";
import { library } from "./core/library.js";
import { emptyState, errorState, loadingState } from "./core/notices.js";
import { askToSignIn, followLink, openSession } from "./core/session.js";
import { listenForDrops } from "./shell/drops.js";
import { brand, fillHeader } from "./shell/header.js";
import { listenForKeys } from "./shell/keys.js";
import { stop } from "./sound/player.js";
import { duplicatesView } from "./views/duplicates.js";
import { filesView } from "./views/files/view.js";
import { labelsView } from "./views/labels.js";
import { mapView } from "./views/map/view.js";
import { reviewView } from "./views/review.js";
import { searchView } from "./views/search/view.js";

// A view is `{ element, show(parameters), keys?, drop?(files) }`. It is made on first use, and keeps its state.
const VIEWS = new Map([
  ["search", { title: "Search", glyph: "search", make: searchView }],
  ["review", { title: "Review", glyph: "review", make: reviewView }],
  ["map", { title: "Map", glyph: "map", make: mapView }],
  ["labels", { title: "Labels", glyph: "label", make: labelsView }],
  ["duplicates", { title: "Duplicates", glyph: "copies", make: duplicatesView }],
  ["files", { title: "Files", glyph: "folder", make: filesView }],
]);

const main = document.getElementById("view");
const header = document.getElementById("top");
let current = null;

function route() {
  const [asked, query] = location.hash.slice(1).split("?");
  const name = VIEWS.has(asked) ? asked : library.detail.sounds ? "search" : "files";
  const entry = VIEWS.get(name);
  stop();
  current = entry.view ??= entry.make();
  document.title = `${entry.title} · ${library.name} · Soundalike`;
  for (const link of header.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  fill(main, current.element).focus({ preventScroll: true });
  scrollTo(0, 0);
  current.show(new URLSearchParams(query));
}

/** Files that are dropped on a view with no use for them are searched with. */
function drop(files) {
  if (!current.drop) {
    history.pushState(null, "", "#search");
    route();
  }
  current.drop(files);
}

async function start() {
  fill(main, loadingState("Loading…"));
  let libraries;
  try {
    libraries = await openSession();
  } catch (error) {
    const signIn = button("Sign in", () => askToSignIn(start), { kind: "primary" });
    const locked = emptyState("lock", "This server needs a token", "Ask its owner for one, then sign in.", signIn);
    return fill(main, error.status === 401 ? locked : errorState("Could not reach the server", error, start));
  }
  const usual = libraries.find(({ name }) => name === "default") ?? libraries[0];
  library.name = new URLSearchParams(location.search).get("library") || (usual?.name ?? "default");
  await library.refresh();
  fillHeader(header, VIEWS, libraries);
  listenForKeys(() => current.keys);
  listenForDrops(drop);
  route();
}

addEventListener("hashchange", async () => {
  if (await followLink()) location.reload();
  else if (current) route();
});

fill(header, brand());
await followLink();
await start();
