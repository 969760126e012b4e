"""Headless Chromium, driven through ChromeDriver's WebDriver protocol."""

import base64
import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

CHROMIUM, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage", "--no-proxy-server", "--force-prefers-reduced-motion",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"]
SHIFT, CONTROL, ENTER, BACKSPACE, ESCAPE = "\ue008", "\ue009", "\ue007", "\ue003", "\ue00c"
LEFT, RIGHT, DOWN = "\ue012", "\ue014", "\ue015"

needs_browser = unittest.skipUnless(CHROMIUM and DRIVER, "chromium or chromedriver is not on PATH")


class Browser:
    def __init__(self, width=1280, height=800):
        self.folder = tempfile.TemporaryDirectory(prefix="tercet-browser-",
                                                  ignore_cleanup_errors=True)
        self.downloads = Path(self.folder.name, "downloads")
        self.driver = subprocess.Popen([DRIVER, "--port=0"], stdout=subprocess.PIPE, text=True,
                                       env={**os.environ, "TMPDIR": self.folder.name},
                                       start_new_session=True)
        self.session = ""
        try:
            self.start(width, height)
        except BaseException:
            self.close()
            raise

    def start(self, width, height):
        self.port = next(int(found[1]) for line in self.driver.stdout
                         if (found := re.search(r"successfully on port (\d+)", line)))
        flags = [*FLAGS, f"--user-data-dir={self.folder.name}/profile"]
        options = {"binary": CHROMIUM, "args": flags + ["--no-sandbox"] * (os.geteuid() == 0)}
        self.session = "/" + self.call("", capabilities={"alwaysMatch": {
            "goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "SEVERE"},
            "timeouts": {"script": 60_000}}})["sessionId"]
        self.devtools("Browser.setDownloadBehavior", behavior="allow",
                      downloadPath=str(self.downloads))
        self.resize(width, height)

    def close(self):
        os.killpg(self.driver.pid, signal.SIGKILL)  # the browser is in the driver's group
        self.driver.wait()
        self.driver.stdout.close()
        self.folder.cleanup()

    def call(self, path, method="POST", **body):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        connection.request(method, f"/session{self.session}{path}",
                           json.dumps(body) if method == "POST" else None)
        response = connection.getresponse()
        value = json.load(response)["value"]
        connection.close()
        assert response.status == 200, value["message"]
        return value

    def devtools(self, command, **parameters):
        return self.call("/goog/cdp/execute", cmd=command, params=parameters)

    def resize(self, width, height, is_touched=False):
        self.devtools("Emulation.setTouchEmulationEnabled", enabled=is_touched, maxTouchPoints=2)
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=height,
                      deviceScaleFactor=1, mobile=False)

    def prefer(self, scheme):
        self.devtools("Emulation.setEmulatedMedia",
                      features=[{"name": "prefers-color-scheme", "value": scheme}])

    def open(self, url):
        self.call("/url", url=url)

    def evaluate(self, expression):
        """A promise is awaited. `$` finds an element."""
        return self.call("/execute/sync", args=[], script=(
            f"const $ = (selector) => document.querySelector(selector); return ({expression})"))

    def wait(self, expression):
        """Until it is true, and gives it."""
        return self.evaluate(f"""new Promise(function check(resolve) {{
            const value = {expression};
            value ? resolve(value) : setTimeout(check, 10, resolve); }})""")

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             ".map((each) => each.textContent)")

    def element(self, selector):
        found = self.call("/element", using="css selector", value=selector)
        return f"/element/{next(iter(found.values()))}"

    def click(self, selector):
        self.call(f"{self.element(selector)}/click")

    def type(self, selector, text):
        self.call(f"{self.element(selector)}/value", text=text)

    def replace(self, selector, text):
        """Pastes the text, which costs far less than typing it. Keys at its end are pressed."""
        pasted = text.rstrip(CONTROL + ENTER)
        self.evaluate(f"[$({json.dumps(selector)})].map((it) => (it.focus(), it.select()))")
        self.devtools("Input.insertText", text=pasted)
        if pasted != text:
            self.type(selector, text[len(pasted):])

    def drag(self, selector, *shares, key=None):
        """Across an element, between shares of its width. With only one, just points there."""
        box = self.evaluate(f"$({json.dumps(selector)}).getBoundingClientRect().toJSON()")
        steps = [{"type": "pointerMove", "duration": 0, "x": round(box["x"] + share * box["width"]),
                  "y": round(box["y"] + box["height"] / 2)} for share in shares]
        if len(steps) > 1:
            steps[1:] = [{"type": "pointerDown", "button": 0}, *steps[1:],
                         {"type": "pointerUp", "button": 0}]
        keys = [{"type": "keyDown", "value": key} if key else {"type": "pause", "duration": 0}]
        self.call("/actions", actions=[{"type": "key", "id": "keys", "actions": keys},
                                       {"type": "pointer", "id": "mouse", "actions": steps}])
        self.call("/actions", method="DELETE")

    def touch(self, selector, *steps):
        """Each step has a share of the element's width for each finger. All lift at the end."""
        box = self.evaluate(f"$({json.dumps(selector)}).getBoundingClientRect().toJSON()")
        for i, shares in enumerate(steps):
            fingers = [{"id": finger, "x": box["x"] + share * box["width"],
                        "y": box["y"] + box["height"] / 2} for finger, share in enumerate(shares)]
            self.devtools("Input.dispatchTouchEvent", type="touchMove" if i else "touchStart",
                          touchPoints=fingers)
        self.devtools("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    def press(self, selector, count):
        """The click that comes `count`-th in a quick series."""
        box = self.evaluate(f"$({json.dumps(selector)}).getBoundingClientRect().toJSON()")
        for kind in "mousePressed", "mouseReleased":
            self.devtools("Input.dispatchMouseEvent", type=kind, button="left", clickCount=count,
                          x=box["x"] + box["width"] / 2, y=box["y"] + box["height"] / 2)

    def screenshot(self):
        return base64.b64decode(self.call("/screenshot", method="GET"))

    def complaints(self):
        """What the console has shown since the last call."""
        return [entry["message"] for entry in self.call("/se/log", type="browser")]
