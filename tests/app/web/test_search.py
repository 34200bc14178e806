import io
import re
import wave

import pytest
from playwright.sync_api import expect

from tests.app.product import clip, samples, wav
from tests.app.web.actions import choose, downloaded, drag, drop, heard, row
from tests.audio_files import encode

PLAYING = ".sound:has([data-state=playing])"


def best(page):
    return page.locator(".sound:has(.score) .name").first


def test_an_upload_finds_its_kind_and_a_result_plays_and_downloads_from_its_match(visit, site):
    page = visit()
    query = encode(samples("tone", 9, 2) / 2, kind="aiff")
    choose(page, "Choose a file", {"query.aiff": query})
    results = site.search("default", query).json()["results"]
    expect(page.locator(".sound:has(.score) .name")).to_have_text([r["path"].split("/")[-1] for r in results])
    expect(page.locator(".score")).to_have_text([f"{result['score']:.2f}" for result in results])
    expect(row(page, "tone0.wav").locator(".labelled")).to_have_text("tonegiven")
    expect(row(page, "tone3.wav").locator(".labelled")).to_have_text(re.compile(r"tonepredicted \d+%"))

    match, walk = next(r for r in results if r["path"] == "long/walk.wav"), row(page, "walk.wav")
    assert match["start"] > 10
    walk.get_by_role("button", name="Play").click()
    (played,) = heard(page)
    assert played["seconds"] == pytest.approx(15 - match["start"], abs=0.001)
    expect(walk.locator(".playhead")).to_be_visible()
    picture, mark = (walk.locator(part).bounding_box() for part in (".spectrogram", ".mark"))
    assert (mark["x"] - picture["x"]) / picture["width"] == pytest.approx(match["start"] / 15, abs=0.01)

    with wave.open(io.BytesIO(downloaded(page, lambda: page.keyboard.press("c"))[1])) as cut:
        assert cut.getnframes() == pytest.approx(16000 * (match["end"] - match["start"]), abs=1)
    whole = downloaded(page, lambda: page.keyboard.press("d"))
    assert whole == ("walk.wav", site.get(f"/v1/libraries/default/sounds/{match['id']}/audio").content)
    page.get_by_role("button", name="Export…").click()
    exported = downloaded(page, page.get_by_role("button", name="CSV").click)[1]
    assert exported == site.search("default", query, format="csv").content


def test_arrows_and_space_audition_and_a_long_sound_plays_without_a_gap(visit):
    page = visit()
    page.get_by_label("Keywords").fill("walk")
    expect(page.locator(".sound .name")).to_have_text(["walk.wav"])
    page.keyboard.press("ArrowDown")
    first, second = heard(page, 2)
    assert (first["seconds"], second["seconds"], second["state"]) == (10, 5, "running")
    assert second["when"] == pytest.approx(first["when"] + 10, abs=1e-6)
    expect(page.locator(PLAYING)).to_have_count(1)
    page.keyboard.press("Space")
    expect(page.locator(PLAYING)).to_have_count(0)

    page.keyboard.press("/")
    page.keyboard.type("tone")
    expect(best(page)).to_contain_text("tone")
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp"):
        page.keyboard.press(key)
    expect(page.locator(".sound").nth(1)).to_be_focused()
    assert 400 <= heard(page, 3)[-1]["hertz"] <= 510


def test_a_drag_chooses_the_part_of_a_dropped_file_or_of_a_library_sound(visit):
    page = visit(view="Labels")
    drop(page, "both.wav", wav(samples("ticks", 7, 2), samples("tone", 7, 2)))
    drag(page, ".stage .spectrogram", 0.02, 0.45)
    expect(best(page)).to_contain_text("ticks")
    drag(page, ".stage .spectrogram", 0.98, 0.55)
    expect(page.locator(".summary")).to_contain_text("sounds like tone")
    assert float(page.get_by_label("From (s)").input_value()) == pytest.approx(2.2, abs=0.02)

    row(page, "walk.wav").get_by_role("button", name="Search from this sound").click()
    expect(page.locator(".examples")).to_contain_text("walk.wav")
    drag(page, ".stage .spectrogram", 0.1, 0.3)
    expect(page.locator(".summary")).to_contain_text("sounds like hiss")


def test_feedback_several_examples_and_filters_reach_the_search(visit, site):
    page, sounds = visit(), site.sounds("default")
    choose(page, "Choose a file", {"a.wav": clip("tone", 20), "b.wav": clip("tone", 21)})
    expect(best(page)).to_be_visible()
    row(page, "ticks0.wav").get_by_role("button", name="More like this").click()
    row(page, "tone1.wav").get_by_role("button", name="Less like this").click()
    page.get_by_role("button", name="Filters").click()
    page.get_by_label("At most (s)").fill("2")
    for label in ("tone", "ticks"):
        page.locator(".filters select").first.select_option(label)
    params = {"like": sounds["ticks0.wav"]["id"], "unlike": sounds["tone1.wav"]["id"], "label": ["tone", "ticks"]}
    files = [("file", ("x", clip("tone", seed))) for seed in (20, 21)]
    results = site.post("/v1/libraries/default/search", files=files, params=params | {"max_duration": 2}).json()
    expect(page.locator(".sound .name")).to_have_text([result["path"] for result in results["results"]])
    expect(page.locator(".score")).to_have_text([f"{result['score']:.2f}" for result in results["results"]])

    page.get_by_label("Folder").fill("nowhere")
    page.keyboard.press("Enter")
    page.locator(".state").get_by_role("button", name="Clear filters").click()
    expect(row(page, "walk.wav")).to_be_visible()


def test_a_recording_is_searched_with_and_a_bad_file_is_explained(visit):
    page = visit()
    choose(page, "Choose a file", {"notes.wav": b"not a sound" * 20})
    expect(page.locator("#notices")).to_contain_text("notes.wav: the file is not audio")
    page.get_by_role("button", name="Record").click()
    page.get_by_role("button", name=re.compile(r"Stop \([1-9]")).click()
    expect(page.locator(".examples")).to_contain_text("Recording 1")
    expect(best(page)).to_be_visible()
