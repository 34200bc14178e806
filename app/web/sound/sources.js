// Something to hear and see: a library sound, or a file from the user's disk. The server decodes both.

import { form, request } from "../core/api.js";
import { library } from "../core/library.js";

/** The last `size` promises by key. One that fails is forgotten. */
function memory(size) {
  const kept = new Map();
  return (key, make) => {
    const promise = kept.get(key) ?? make();
    promise.catch(() => kept.delete(key));
    kept.delete(key);
    kept.set(key, promise);
    if (kept.size > size) kept.delete(kept.keys().next().value);
    return promise;
  };
}

const clips = memory(12);
const pictures = memory(300);
let files = 0;

async function picture(response) {
  const [end, duration, top] = ["X-End", "X-Duration", "X-Top-Frequency"].map((name) =>
    Number(response.headers.get(name)),
  );
  return { png: await response.blob(), end, duration, top };
}

/** `stride` is how many seconds to fetch at a time while playing. */
function source(key, ask, stride) {
  return {
    stride,
    clip: (start, end) => clips(`${key} ${start} ${end}`, async () => (await ask("clip", { start, end })).blob()),
    picture: (view) => pictures(`${key} ${JSON.stringify(view)}`, async () => picture(await ask("spectrogram", view))),
  };
}

export function soundSource({ id, duration }) {
  const ask = (what, parameters) => request(library.path(`sounds/${id}/${what}`), { parameters });
  return source(`sound ${id} ${duration}`, ask, 10);
}

export function fileSource(file) {
  const ask = (what, parameters) => request(what, { parameters, body: form({ file: [file] }) });
  return source(`file ${++files}`, ask, 60);
}
