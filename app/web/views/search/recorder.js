// The button that records from the microphone.

import { button, fill } from "../../core/dom.js";
import { notify } from "../../core/notices.js";

const LONGEST_SECONDS = 120;
// These are made for speech, and would remove the very sounds that people search for.
const UNPROCESSED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const ADVICE = {
  NotAllowedError: "The browser refused the microphone. Allow it in this site's settings, then try again.",
  NotFoundError: "No microphone was found. Connect one, or choose a file.",
};

export function recordButton(onFile) {
  const element = button("Record", toggle, { glyph: "microphone" });
  const text = element.querySelector("span");
  let recorder = null;
  let takes = 0;

  async function toggle() {
    if (recorder) return recorder.stop();
    if (!navigator.mediaDevices)
      return notify("Browsers record only over HTTPS or on localhost. Choose a file instead.", "problem");
    element.disabled = true;
    try {
      record(await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED }));
    } catch (error) {
      notify(ADVICE[error.name] ?? `The microphone could not be used: ${error.message}`, "problem");
    }
    element.disabled = false;
    element.focus();
  }

  function record(stream) {
    const parts = [];
    const began = performance.now();
    const clock = setInterval(tick, 200);
    function tick() {
      const seconds = (performance.now() - began) / 1000;
      fill(text, `Stop (${Math.floor(seconds)} s)`);
      if (seconds >= LONGEST_SECONDS || !element.checkVisibility()) recorder.stop();
    }
    recorder = new MediaRecorder(stream, { audioBitsPerSecond: 192_000 });
    recorder.ondataavailable = ({ data }) => parts.push(data);
    recorder.onstop = () => {
      clearInterval(clock);
      stream.getTracks().forEach((track) => track.stop());
      recorder = null;
      element.classList.remove("recording");
      fill(text, "Record");
      onFile(new File(parts, `Recording ${++takes}`));
    };
    recorder.start();
    element.classList.add("recording");
    tick();
  }

  return element;
}
