"""Drives headless Chromium through chromedriver, with the real events of a pointer and a keyboard."""
import base64
import json
import os
import re
import shutil
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
ENTER, TAB, ESCAPE, CONTROL = "\ue007", "\ue004", "\ue00c", "\ue009"
LEFT, UP, RIGHT, DOWN = "\ue012", "\ue013", "\ue014", "\ue015"

# Chromium must not call on any of its services.
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update", "--disable-sync",
         "--disable-dev-shm-usage", "--disable-smooth-scrolling"]


class Browser:
    """Use it in a with statement, which fails at its end if the page logged an error."""

    def __init__(self, width=1280, height=900, dark=False):
        self.size = width, height
        self.dark = dark
        self.http = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def __enter__(self):
        self.driver = subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True)
        try:
            self.start_session()
        except BaseException:
            self.driver.kill()
            raise
        return self

    def start_session(self):
        ports = (re.search(r"successfully on port (\d+)", line) for line in self.driver.stdout)
        self.url = f"http://127.0.0.1:{next(filter(None, ports))[1]}/session"
        options = {"binary": shutil.which("chromium"),
                   "args": FLAGS + ["--no-sandbox"] * (os.geteuid() == 0)}
        wanted = {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}}
        self.url += "/" + self.call("", capabilities={"alwaysMatch": wanted})["sessionId"]
        self.devtools("Emulation.setDeviceMetricsOverride", width=self.size[0], height=self.size[1],
                      deviceScaleFactor=1, mobile=False)
        self.devtools("Emulation.setEmulatedMedia", features=[
            {"name": "prefers-color-scheme", "value": "dark" if self.dark else "light"}])

    def __exit__(self, *_):
        try:
            errors = [entry["message"] for entry in self.call("/se/log", type="browser")
                      if entry["level"] == "SEVERE"]
            self.call("", "DELETE")
        finally:
            self.driver.terminate()
            self.driver.wait()
        assert not errors, errors

    def call(self, path, method="POST", **body):
        data = json.dumps(body).encode() if method == "POST" else None
        try:
            with self.http.open(urllib.request.Request(self.url + path, data, method=method)) as reply:
                return json.load(reply)["value"]
        except urllib.error.HTTPError as error:
            raise AssertionError(f"{path} {body}: {json.load(error)['value']['message']}") from None

    def devtools(self, command, **params):
        return self.call("/goog/cdp/execute", cmd=command, params=params)

    def run(self, script, *args):
        return self.call("/execute/sync", script=script, args=args)

    def settle(self):
        """Waits until the page has drawn what the last event led to."""
        self.call("/execute/async", args=[], script="""
            const after = (n) => n ? requestAnimationFrame(() => after(n - 1)) : arguments[0]();
            setTimeout(() => after(3));""")

    def wait_until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.05)

    def open(self, path, fragment=""):
        self.call("/url", url="about:blank")
        self.call("/url", url=Path(path).resolve().as_uri() + fragment)
        self.settle()

    def back(self):
        self.call("/back")
        self.settle()

    def fragment(self):
        return self.run("return location.hash")

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)",
                        selector)

    def text(self, selector):
        return self.texts(selector)[0]

    def find(self, selector, text=None):
        """The first element that matches, and has just this text if one is given."""
        found = self.run("""return [...document.querySelectorAll(arguments[0])].find(
            (e) => arguments[1] === null || e.textContent === arguments[1])""", selector, text)
        assert found, f"no {selector} {text or ''} in {self.fragment()}"
        return found

    def act(self, *sources):
        self.call("/actions", actions=sources)
        self.settle()

    def move_to(self, element, x=None, y=None):
        """An action that moves to the middle of the element, or to a point from its top left."""
        left, top, width, height = self.run("""
            const box = () => arguments[0].getBoundingClientRect();
            if (box().top < 50 || box().top > innerHeight - 150) arguments[0].scrollIntoView({ block: 'center' });
            return [box().left, box().top, box().width, box().height];""", element)
        return {"type": "pointerMove", "x": int(left + (width / 2 if x is None else x)),
                "y": int(top + (height / 2 if y is None else y))}

    def point(self, *actions):
        self.act({"type": "pointer", "id": "mouse", "actions": actions})

    def hover(self, selector, text=None, x=None, y=None):
        self.point(self.move_to(self.find(selector, text), x, y))

    def click(self, selector, text=None, x=None, y=None):
        self.point(self.move_to(self.find(selector, text), x, y),
                   {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0})

    def drag(self, selector, x, y, distance):
        start = self.move_to(self.find(selector), x, y)
        self.point(start, {"type": "pointerDown", "button": 0}, {**start, "x": start["x"] + distance},
                   {"type": "pointerUp", "button": 0})

    def wheel(self, selector, x, y, amount, held=CONTROL):
        at = self.move_to(self.find(selector), x, y)
        self.act({"type": "key", "id": "keys", "actions": [{"type": "keyDown", "value": held}]})
        self.act({"type": "wheel", "id": "wheel",
                  "actions": [{**at, "type": "scroll", "deltaX": 0, "deltaY": amount}]})
        self.call("/actions", "DELETE")

    def press(self, keys):
        for key in keys:
            self.act({"type": "key", "id": "keys",
                      "actions": [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]})

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.call("/screenshot", "GET")))
