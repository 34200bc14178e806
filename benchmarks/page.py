"""How quickly the page's map responds with 200,000 sounds: ``python -m benchmarks.page``.

This is the browser's side alone. There is no server, and the API's answers are made up here.
"""

import json
import shutil
import statistics
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from playwright.sync_api import Route, sync_playwright

SOUNDS, LABELS = 200_000, 200

# Times every frame callback and input handler that the page registers.
_STOPWATCH = """
window.times = [];
const timed = (work) => (...values) => {
  const began = performance.now();
  work(...values);
  times.push(performance.now() - began);
};
const [frame, listen] = [requestAnimationFrame, HTMLCanvasElement.prototype.addEventListener];
requestAnimationFrame = (work) => frame(timed(work));
HTMLCanvasElement.prototype.addEventListener = function (type, work, options) {
  listen.call(this, type, timed(work), options);
};
window.painted = () => new Promise((resolve) => frame(() => frame(resolve)));
"""
_OPEN = """async () => {
  const began = performance.now();
  location.hash = "map";
  while (!document.querySelector(".plot canvas")) await painted();
  await painted();
  return performance.now() - began;
}"""
_SPENT = "painted().then(() => times.splice(0).reduce((sum, time) => sum + time, 0))"


def _answers() -> dict[str, Any]:
    random = np.random.default_rng(0)
    label = random.integers(LABELS, size=SOUNDS)
    places = (random.uniform(0.05, 0.95, (LABELS, 2))[label] + random.normal(0, 0.015, (SOUNDS, 2))).clip(0, 1).round(4)
    names = [f"label {n}" for n in range(LABELS)]
    counts = [{"label": name, "given": 25, "predicted": 225} for name in names]
    library = {"name": "default", "sounds": SOUNDS, "labelled": 5000, "up_to_date": True, "labels": counts}
    columns = {"x": places[:, 0], "y": places[:, 1], "label": label, "given": random.random(SOUNDS) < 0.1}
    plane = {"ids": list(range(SOUNDS)), "labels": names} | {name: values.tolist() for name, values in columns.items()}
    return {"": {"items": [library]}, "/default": library, "/default/map": plane}


def main() -> None:
    answers = {f"/v1/libraries{path}": json.dumps(answer) for path, answer in _answers().items()}

    def answer(route: Route) -> None:
        if (path := urlsplit(route.request.url).path) in answers:
            route.fulfill(body=answers[path], content_type="application/json")
        else:
            route.fulfill(path=str(files("app") / ("web/index.html" if path == "/" else path[1:])))

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for density in (1, 2):
            page = browser.new_page(viewport={"width": 1280, "height": 800}, device_scale_factor=density)
            page.route("**/*", answer)
            page.add_init_script(_STOPWATCH)
            page.goto("http://localhost/#labels")
            page.wait_for_selector(".classes")
            print(f"pixel ratio {density}: the map opens in {page.evaluate(_OPEN):.0f} ms")
            for gesture in ("hover", "pan", "zoom"):
                page.mouse.move(400, 400)
                if gesture == "pan":
                    page.mouse.down()
                page.evaluate(_SPENT)
                spent = []
                for step in range(1, 41):
                    if gesture == "zoom":
                        page.mouse.wheel(0, -30)
                    else:
                        page.mouse.move(400 + 2 * step, 400)
                    spent.append(page.evaluate(_SPENT))
                if gesture == "pan":
                    page.mouse.up()
                print(f"  {gesture}: median {statistics.median(spent):.1f} ms, worst {max(spent):.1f} ms a step")
            page.close()


if __name__ == "__main__":
    main()
