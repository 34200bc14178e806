import re

import pytest
from playwright.sync_api import expect

from tests.app.product import TOKEN, clip, clips, eventually, first_labels, table, zipped
from tests.app.web.actions import choose, downloaded, heard, row

NAME = '<img src="x" onerror=alert(1)>.wav'
LABEL = "<b>bold</b> & <script>alert(2)</script>"
VIEWS = {
    "Search": ".sound",
    "Review": ".sound",
    "Map": ".legend",
    "Labels": ".classes",
    "Duplicates": ".sound, .state h2",
    "Files": ".dropzone",
}


def go(page, view):
    page.get_by_role("navigation").get_by_role("link", name=view).click()
    expect(page).to_have_title(re.compile(view))
    expect(page.locator(VIEWS[view]).first).to_be_visible()


def test_an_ingest_reports_what_it_skipped_and_html_stays_text_in_every_view(visit, site):
    page = visit("fresh", view="Search")
    page.get_by_role("link", name="Add sounds").click()
    page.get_by_label("Analysis").select_option("offline")
    files = {"all.zip": zipped(clips(2) | {"<i>empty.wav": b""}), NAME: clip("tone")}
    choose(page, "Choose files", files | {"labels.csv": table({NAME: LABEL, "hiss0.wav": "hiss"}).encode()})
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.locator(".job")).to_contain_text("7 sounds added, 1 skipped")
    expect(page.locator(".problems li").first).to_have_text("<i>empty.wavthe file is empty")
    exported = downloaded(page, page.get_by_role("button", name="Labels as CSV").click)
    assert exported == ("fresh-labels.csv", site.get("/v1/libraries/fresh/labels?format=csv").content)
    backup = downloaded(page, page.get_by_role("button", name="Download a backup").click)[1]

    for view, texts in {
        "Search": [NAME, LABEL],
        "Duplicates": [NAME],
        "Review": [LABEL],
        "Map": [LABEL],
        "Labels": [LABEL],
    }.items():
        go(page, view)
        for text in texts:
            expect(page.get_by_text(text, exact=True).filter(visible=True).first).to_be_visible()
        assert page.locator("main :is(img, b, i, script)").count() == 0

    page.get_by_label("Library").select_option(label="New library…")
    page.get_by_label("Name", exact=True).fill("my copy")
    page.keyboard.press("Enter")
    choose(page, "Restore a backup", {"backup.zip": backup})
    expect(page.locator(".done")).to_be_visible()
    assert site.sounds("my copy")[NAME]["label"] == LABEL


def test_one_key_confirms_corrects_rejects_and_undoes(visit, site):
    site.ingest("keys", clips(4), first_labels(2))
    page = visit("keys")

    def press(name, key, shown):
        row(page, name).locator(".name").click()
        page.keyboard.press(key)
        expect(row(page, name).locator(".labelled")).to_have_text(re.compile(shown))
        sound = site.sounds("keys")[name]
        return sound["label"], sound["label_source"]

    assert press("tone2.wav", "y", "tonegiven") == ("tone", "given")
    assert press("hiss3.wav", "n", "^(?!hiss)")[0] != "hiss"
    assert press("ticks3.wav", "1", "hissgiven") == ("hiss", "given")
    assert press("ticks3.wav", "u", "^(?!hissgiven)")[1] != "given"
    page.keyboard.press("l")
    page.keyboard.type("sunny clock\n")
    expect(row(page, "ticks3.wav").locator(".labelled")).to_have_text("sunny clockgiven")

    go(page, "Labels")
    page.get_by_role("button", name="Rename or merge sunny clock").click()
    page.keyboard.type("ticks\n")
    expect(page.locator(".classes .swatch")).to_have_text(["hiss", "ticks", "tone"])
    assert site.sounds("keys")["ticks3.wav"]["label"] == "ticks"
    page.keyboard.press("u")
    expect(page.locator(".classes .swatch")).to_have_text(["hiss", "sunny clock", "ticks", "tone"])
    accuracy = eventually(lambda: (found := site.get("/v1/libraries/keys").json())["up_to_date"] and found)["accuracy"]
    expect(page.locator(".status")).to_have_text("Up to date" if accuracy is None else f"About {accuracy:.0%} accurate")

    go(page, "Review")
    current = page.locator(".sound[aria-current] .name")
    first = current.text_content()
    page.keyboard.press("3")
    expect(current).not_to_have_text(first)
    expect(page.locator("#notices")).to_contain_text(f"{first}: labelled “tone”")
    heard(page)
    page.keyboard.press("u")
    expect(current).to_have_text(first)


def test_a_click_on_the_zoomed_map_plays_the_sound_under_it(visit, site):
    page, answer = visit(view="Map"), site.get("/v1/libraries/default/map").json()
    points = list(zip(answer["x"], answer["y"], answer["ids"], strict=True))
    x, y, id_ = max(points, key=lambda p: sorted(abs(p[0] - q[0]) + abs(p[1] - q[1]) for q in points)[1])
    canvas = page.locator(".plot canvas")
    canvas.hover()
    box = canvas.bounding_box()
    place = box["x"] + 24 + x * (box["width"] - 48), box["y"] + 24 + y * (box["height"] - 48)
    page.mouse.move(*place)
    page.mouse.wheel(0, -300)
    page.mouse.click(*place)
    sound = site.get(f"/v1/libraries/default/sounds/{id_}").json()
    expect(page.locator(".sound .name")).to_have_text(sound["path"].split("/")[-1])
    assert heard(page)[0]["seconds"] == pytest.approx(min(10, sound["duration"]))


def test_the_link_signs_in_and_leaves_the_address_and_a_phone_fits_every_view(visit):
    page = visit(viewport={"width": 360, "height": 700}, color_scheme="dark")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    assert TOKEN not in page.url
    for view in VIEWS:
        go(page, view)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view


def test_where_reading_needs_a_token_a_reader_can_listen_but_not_label(visit, site):
    page = visit(token=None, extra_http_headers={"X-Forwarded-For": "127.0.0.1"})
    page.get_by_role("button", name="Sign in").click()
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That is not this server's token.")
    page.get_by_label("Token").fill((site.data_dir / "read-token").read_text())
    page.keyboard.press("Enter")
    row(page, "hiss0.wav").get_by_role("button", name="Play").click()
    assert heard(page)[0]["hertz"] > 2000
    expect(row(page, "hiss0.wav").locator(".spectrogram:not(.pending, :has(.missing))")).to_be_visible()
    assert downloaded(page, lambda: page.keyboard.press("d")) == ("hiss0.wav", clip("hiss"))
    page.keyboard.press("l")
    expect(page.get_by_role("dialog", name="Sign in")).to_be_visible()


def test_the_page_has_a_strict_policy(site):
    policy = site.get("/").headers["content-security-policy"]
    assert set(re.findall(r"'(.+?)'", policy)) == {"none", "self", "script"}
    assert policy.startswith("default-src 'none'")


def test_the_description_of_the_api_needs_no_other_host_and_no_token(visit, site):
    page = visit(token=None, extra_http_headers={"X-Forwarded-For": "127.0.0.1"})
    page.goto(f"{site.base_url}/docs")
    page.get_by_text("/healthz", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table .response .response-col_status")).to_have_text("200")
