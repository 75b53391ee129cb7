"""Chromium, logged in to an Airflow and kept off every other address."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.servers import debian


@contextmanager
def chromium():
    """The one on PATH, or else Debian's."""
    program, env = shutil.which("chromium"), dict(os.environ)
    if not program:
        root = debian.unpacked("chromium")
        program, env = root / "usr/lib/chromium/chromium", env | debian.libraries(root)
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[offline], env=env)


@contextmanager
def logged_in(url, password, *, theme="light"):
    """Gives a page. Any error in one of our scripts fails the test."""
    expect.set_options(timeout=60_000)
    with chromium() as browser:
        # In a narrower window, Airflow folds a DAG's last tabs into a menu.
        page = browser.new_page(viewport={"width": 1600, "height": 800}, color_scheme=theme)
        page.set_default_timeout(60_000)
        errors = []
        page.on("pageerror", lambda error: errors.append(error.stack or ""))
        page.goto(f"{url}/")
        page.locator("[name=username]").fill("admin")
        page.locator("[name=password]").fill(password)
        page.keyboard.press("Enter")
        expect(page.get_by_role("link", name="Dags").first).to_be_visible()
        yield page
        assert not [error for error in errors if "/griffin/" in error]
