"""What a user does on a page."""

from pathlib import Path


def drop(page, text, *files):
    """Choose files in the drop zone with a text. Each is a path, or a name and its bytes."""
    pairs = [(file.name, file.read_bytes()) if isinstance(file, Path) else file for file in files]
    payloads = [{"name": name, "mimeType": "", "buffer": data} for name, data in pairs]
    page.locator(".drop", has_text=text).locator("input").set_input_files(payloads)


def download(page, text):
    """The name and the bytes of what a link downloads."""
    with page.expect_download() as started:
        page.get_by_role("link", name=text).first.click()
    return started.value.suggested_filename, Path(started.value.path()).read_bytes()


def open_tab(page, text):
    with page.expect_navigation():
        page.locator(".tabs a", has_text=text).click()


def press(page, key):
    """Press a key that leads to another page."""
    with page.expect_navigation():
        page.keyboard.press(key)


def click(page, text):
    with page.expect_navigation():
        page.get_by_role("button", name=text).first.click()
