// Plays one thing at a time. Clips are fetched just ahead and joined exactly, so a file's length does not matter.

import { pause } from "../core/api.js";
import { notifyError } from "../core/notices.js";

const RATE = 48_000;
const AHEAD_SECONDS = 8;
// A last clip shorter than this could be empty, so it is fetched with the one before.
const SHORTEST = 0.5;

let context;
let current = null;

function* pieces(source, start, end) {
  for (let from = start; from < end;) {
    const to = from + source.stride + SHORTEST < end ? from + source.stride : end;
    yield [from, to];
    from = to;
  }
}

/** Fetch what `play` would need first. */
export function prepare(source, { start, end }) {
  for (const piece of pieces(source, start, end)) return void source.clip(...piece);
}

/** `listener` is told `"waiting"`, then the time on every frame, and at last `null`. */
export async function play(source, { start, end }, listener) {
  stop();
  context ??= new AudioContext({ sampleRate: RATE });
  context.resume();
  const run = (current = { listener, nodes: new Set(), origin: null });
  listener("waiting");
  try {
    let due = 0;
    for (const [from, to] of pieces(source, start, end)) {
      const buffer = await context.decodeAudioData(await (await source.clip(from, to)).arrayBuffer());
      if (current !== run) return;
      due = Math.max(due, Math.ceil((context.currentTime + 0.02) * RATE) / RATE);
      if (run.origin === null) requestAnimationFrame(() => follow(run));
      run.origin = due - from;
      schedule(run, buffer, due, to === end);
      due += buffer.duration;
      while (current === run && due - context.currentTime > AHEAD_SECONDS) await pause(250);
      if (current !== run) return;
    }
  } catch (error) {
    if (current !== run) return;
    stop();
    notifyError(error);
  }
}

function schedule(run, buffer, when, last) {
  const node = new AudioBufferSourceNode(context, { buffer });
  node.connect(context.destination);
  node.onended = () => {
    run.nodes.delete(node);
    if (last && current === run) stop();
  };
  node.start(when);
  run.nodes.add(node);
}

function follow(run) {
  if (current !== run) return;
  run.listener(context.currentTime - run.origin);
  requestAnimationFrame(() => follow(run));
}

export function stop() {
  const run = current;
  current = null;
  run?.nodes.forEach((node) => node.stop());
  run?.listener(null);
}
