// A result's score, and why it matched: each ranking channel's part of the score.

import { h } from "../../core/dom.js";
import { percent } from "../../core/format.js";

const REASONS = {
  labels: "same kind",
  diffusion: "shared neighbours",
  cosine: "similar sound",
  segments: "similar details",
  identity: "same recording",
  keywords: "keywords",
  feedback: "your feedback",
  description: "description",
};
const LEAST_SHARE = 0.1;

export function reasons({ score, channels }) {
  if (score === undefined) return null;
  const parts = Object.entries(channels)
    .filter(([, part]) => part > 0)
    .sort((a, b) => b[1] - a[1]);
  const words = ([name]) => REASONS[name] ?? name.replaceAll("_", " ");
  const title = parts.map((part) => `${words(part)} (${part[0]}): ${part[1].toFixed(2)}`).join("\n");
  const main = parts.filter(([, part]) => part >= LEAST_SHARE * score).slice(0, 2);
  return h(
    ".reasons",
    { title },
    h("strong.score", null, score.toFixed(2)),
    h(
      ".bar",
      { role: "img", "aria-label": title },
      parts.map(([name, part]) => h("span", { "data-channel": name, "--share": percent(part) })),
    ),
    h(
      ".why",
      null,
      main.map((part) => h("span", { "data-channel": part[0] }, words(part))),
    ),
  );
}
