"""A real browser on a real server. Every test also fails on a script error, a policy violation or a foreign request."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.app.product import TOKEN, clips, first_labels, samples, serving, wav

FLAGS = ["--disable-background-networking", "--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]

# Notes what is sent to the loudspeaker. Zero crossings tell a tone (under 1 kHz) from hiss.
LISTENER = """
window.heard = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when) {
  const samples = this.buffer.getChannelData(0).slice(0, 9600);
  const crossings = samples.filter((value, n) => n && value < 0 !== samples[n - 1] < 0).length;
  heard.push({ when, seconds: this.buffer.duration, hertz: crossings * 2.5, state: this.context.state });
  start.call(this, when);
};
"""


@pytest.fixture(scope="package")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture(scope="package")
def site(browser, tmp_path_factory):
    """Its default library has three kinds of sound, and a recording in which a tone follows 12 s of hiss."""
    with serving(tmp_path_factory.mktemp("site")) as server:
        recording = wav(samples("hiss", 9, 12), samples("tone", 9, 3))
        server.ingest("default", clips(4) | {"long/walk.wav": recording}, first_labels(2))
        yield server


@pytest.fixture
def visit(browser, site):
    contexts, faults = [], []

    def visit(library="default", *, token=TOKEN, view=None, **options):
        contexts.append(context := browser.new_context(**options))
        context.add_init_script(LISTENER)
        page, origin = context.new_page(), str(site.base_url)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: origin in request.url or faults.append(request.url))
        page.goto(f"{origin}/?library={library}" + (f"#token={token}" if token else ""))
        if view:
            page.get_by_role("navigation").get_by_role("link", name=view).click()
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults
