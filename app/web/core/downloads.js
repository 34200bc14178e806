// Saving what the API sends. A plain link cannot carry the token.

import { address, request } from "./api.js";
import { h } from "./dom.js";
import { baseName } from "./format.js";
import { library } from "./library.js";
import { notify, notifyError } from "./notices.js";
import { session } from "./session.js";

const SLOW_MS = 500;

function nameOf(response) {
  const [, encoded, plain] =
    /filename\*=utf-8''([^;]+)|filename="([^"]+)"/i.exec(response.headers.get("Content-Disposition")) ?? [];
  return encoded ? decodeURIComponent(encoded) : plain;
}

/** Save the response that `asking` resolves to: under the name that the server gives it, or else under `name`. */
export async function save(asking, name) {
  const slow = setTimeout(() => notify("Preparing the download…"), SLOW_MS);
  try {
    const response = await asking;
    const href = URL.createObjectURL(await response.blob());
    h("a", { href, download: nameOf(response) ?? name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    notifyError(error);
  } finally {
    clearTimeout(slow);
  }
}

export function saveWhole(sound) {
  const path = library.path(`sounds/${sound.id}/audio`);
  if (session.readingNeedsToken) save(request(path));
  else h("a", { href: address(path), download: baseName(sound.path) }).click();
}

export function saveCut(sound, { start, end }) {
  save(request(library.path(`sounds/${sound.id}/clip`), { parameters: { start, end, download: true } }));
}
