"""What a user does on the page."""

from tests.app.product import eventually


def choose(page, button, files):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button, exact=True).click()
    chooser.value.set_files([{"name": name, "mimeType": "", "buffer": content} for name, content in files.items()])


def drop(page, name, content):
    script = """([name, bytes]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([Uint8Array.from(bytes, (c) => c.charCodeAt(0))], name));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(script, [name, content.decode("latin-1")])


def drag(page, selector, start, end):
    """From one share of an element's width to another."""
    page.locator(selector).hover()
    box = page.locator(selector).bounding_box()
    for share, press in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] / 2)
        press()


def downloaded(page, action):
    with page.expect_download() as download:
        action()
    return download.value.suggested_filename, download.value.path().read_bytes()


def row(page, name):
    return page.locator(".sound", has=page.get_by_text(name, exact=True))


def heard(page, count=1):
    return eventually(lambda: len(sounds := page.evaluate("heard")) >= count and sounds, 30)
