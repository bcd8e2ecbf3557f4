"""Drives the review page in Chromium.

`python -m tests.reports.browser DIR` times the page in DIR, and saves pictures of it in the working folder.
"""

import contextlib
import os
import shutil
import sys
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

NAMES = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, NAMES)), None)
SCREENS = {"laptop": {"width": 1366, "height": 768}, "phone": {"width": 360, "height": 740}}


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


def open_page(browser, folder, screen="laptop"):
    page = browser.new_context(viewport=SCREENS[screen], offline=True).new_page()
    page.goto(Path(folder, "index.html").absolute().as_uri())
    return page


def download(page, path):
    with page.expect_download() as started:
        page.click("#download")
    started.value.save_as(path)
    return Path(path)


if __name__ == "__main__":
    with chromium() as browser:
        for screen in SCREENS:
            began = time.perf_counter()
            page = open_page(browser, sys.argv[1], screen)
            page.keyboard.press("a")
            page.wait_for_selector("[data-state=accepted]")
            print(f"{screen}: {page.inner_text('#count')}, {time.perf_counter() - began:.2f} s after opening a tab")
            page.keyboard.press("r")
            page.screenshot(path=f"{screen}.png")
            page.keyboard.press("l")
            page.screenshot(path=f"{screen}-relabel.png")
