"""Open a page in a real Chromium and record what it complains about and what it fetches."""

import os
import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from playwright.sync_api import Page, sync_playwright


@dataclass
class Visit:
    """`requests` holds every address asked for, other than the page itself and embedded data."""

    page: Page
    errors: list[str] = field(default_factory=list)
    requests: list[str] = field(default_factory=list)

    def download(self, link):
        """Click a link, and return the name and the bytes of the file that it gives."""
        with self.page.expect_download() as started:
            link.click()
        return started.value.suggested_filename, Path(started.value.path()).read_bytes()


@contextmanager
def open_in_chromium(path):
    executable = shutil.which("chromium")
    if executable is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs chromium on the PATH")
    address = path.resolve().as_uri()
    with sync_playwright() as playwright:
        # Chromium's sandbox refuses to start as root.
        browser = playwright.chromium.launch(
            executable_path=executable,
            chromium_sandbox=os.geteuid() != 0,
            args=["--disable-background-networking", "--disable-component-update"],
        )
        visit = Visit(browser.new_page(viewport={"width": 1200, "height": 900}, offline=True))

        def record_request(request):
            if request.url != address and not request.url.startswith(("data:", "blob:")):
                visit.requests.append(request.url)

        def record_message(message):
            if message.type == "error":
                visit.errors.append(message.text)

        visit.page.on("request", record_request)
        visit.page.on("console", record_message)
        visit.page.on("pageerror", lambda error: visit.errors.append(str(error)))
        visit.page.goto(address)
        yield visit
        browser.close()
