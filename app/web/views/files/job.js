// An upload and the job that follows it, with live progress. A job is followed again after the page is reloaded.

import { call, pause, upload } from "../../core/api.js";
import { fill, h } from "../../core/dom.js";
import { bytes, counted, number } from "../../core/format.js";
import { library } from "../../core/library.js";
import { errorState } from "../../core/notices.js";
import { problemList } from "./problems.js";

const POLL_MS = 300;
const keepOpen = (event) => event.preventDefault();

function outcome({ report, error }) {
  const counts = ["unchanged", "moved", "missing"]
    .filter((name) => report?.[name])
    .map((name) => `${number(report[name])} ${name}`);
  const skipped = report?.skipped.length > 0 && `${number(report.skipped.length)} skipped`;
  const summary = report
    ? [`${counted(report.added, "sound")} added`, ...counts, skipped].filter(Boolean).join(", ")
    : "Finished";
  if (error) return [errorState("Nothing was added", error), report && problemList("Skipped", report.skipped)];
  return h(
    "p.done",
    null,
    `${summary}. `,
    h("a", { href: "#search" }, "Search"),
    " or ",
    h("a", { href: "#review" }, "label them"),
    ".",
  );
}

export function jobPanel(onEnd) {
  const element = h(".job", { role: "status" });
  const remembered = `soundalike.job.${library.name}`;
  const text = h("span");
  const bar = h("progress", { "aria-label": "Progress" });

  function progress(words, done, total) {
    fill(text, words);
    if (total) Object.assign(bar, { max: total, value: done });
    else bar.removeAttribute("value");
    if (!bar.parentNode) fill(element, text, bar);
  }

  async function follow(id) {
    sessionStorage.setItem(remembered, id);
    for (; ; await pause(POLL_MS)) {
      // A job carries on after a restart, so a server that does not answer is waited for.
      const job = await call(`admin/jobs/${id}`).catch((error) => (error.status ? Promise.reject(error) : null));
      if (job?.state === "done" || job?.state === "failed") return job;
      const { stage = "waiting for the server", done, total } = job?.progress ?? {};
      progress(
        `${stage[0].toUpperCase()}${stage.slice(1)}${total ? `: ${number(done)} of ${number(total)}` : "…"}`,
        done,
        total,
      );
    }
  }

  async function run(begin) {
    self.busy = true;
    try {
      const job = await follow(await begin());
      await library.refresh({ changed: true });
      fill(element, outcome(job));
    } catch (error) {
      fill(element, errorState("The upload failed", error));
    }
    sessionStorage.removeItem(remembered);
    self.busy = false;
    onEnd();
  }

  const self = {
    element,
    busy: false,
    send: (path, parameters, body) =>
      run(async () => {
        progress("Uploading…");
        addEventListener("beforeunload", keepOpen);
        const sending = upload(path, parameters, body, (done, total) =>
          progress(`Uploading: ${bytes(done)} of ${bytes(total)}`, done, total),
        );
        return (await sending.finally(() => removeEventListener("beforeunload", keepOpen))).id;
      }),
  };
  if (sessionStorage.getItem(remembered)) run(() => sessionStorage.getItem(remembered));
  return self;
}
