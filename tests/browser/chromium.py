"""Finds a Chromium, Chrome or Edge. Run as a module, it has Playwright fetch one if the machine has none."""

import shutil
import subprocess
import sys

from playwright.sync_api import Error, sync_playwright

ON_PATH = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge")


def launch(playwright):
    choices = [{"executable_path": path} for path in map(shutil.which, ON_PATH) if path]
    choices += [{"channel": "chrome"}, {"channel": "msedge"}, {}]
    for choice in choices:
        try:
            return playwright.chromium.launch(**choice)
        except Error:
            continue
    return None


if __name__ == "__main__":
    with sync_playwright() as driver:
        if browser := launch(driver):
            browser.close()
        else:
            sys.exit(subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"]).returncode)
