"""The two real clients, driven as a person would: a pygame window on a virtual screen, and headless Chromium."""

import io
import os
import subprocess
from contextlib import contextmanager

from harness import COMMAND, until
from PIL import Image, ImageGrab
from playwright.sync_api import sync_playwright
from tables import program

ARROWS = ("up", "down", "left", "right")
BROWSER_KEYS = {"enter": "Enter", "esc": "Escape", "space": "Space"}
QUIET_CHROMIUM = (
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


@contextmanager
def virtual_screen():
    """Start Xvfb, and yield its DISPLAY."""
    program("xdotool")
    command = [program("Xvfb"), "-displayfd", "1", "-screen", "0", "1280x900x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=QUIET_CHROMIUM)


class Window:
    """An `rlctl` command's window. On the virtual screen it is not scaled, so its pixels are the scene's."""

    def __init__(self, display, *arguments):
        self._display = display
        # SDL drops a click that it reads together with the gain of focus, as a busy machine does with the first one.
        sdl = {"SDL_VIDEODRIVER": "x11", "SDL_MOUSE_FOCUS_CLICKTHROUGH": "1"}
        self._environment = os.environ | {"DISPLAY": display, **sdl}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen([*COMMAND, *map(str, arguments)], env=self._environment, **pipes)
        self.focus()

    def focus(self):
        """The virtual screen has no window manager to do this."""
        self._id = until(self._find)[-1]
        self._xdotool("windowfocus", "--sync", self._id)

    def _find(self):
        assert self.process.poll() is None, self.process.communicate()
        return self._xdotool("search", "--onlyvisible", "--pid", self.process.pid).split()

    def _xdotool(self, *arguments):
        return subprocess.run(
            ["xdotool", *map(str, arguments)], env=self._environment, capture_output=True, text=True
        ).stdout

    def key(self, name, down):
        symbol = name.capitalize() if name in ARROWS else {"enter": "Return", "esc": "Escape"}.get(name, name)
        self._xdotool("keydown" if down else "keyup", symbol)

    def click(self, x, y):
        self._xdotool("mousemove", "--window", self._id, round(x), round(y), "click", 1)

    def point_at(self, x, y):
        self._xdotool("mousemove", "--window", self._id, round(x), round(y))

    def button(self, down):
        self._xdotool("mousedown" if down else "mouseup", 1)

    def has_width(self, width):
        """SDL may replace the window in order to resize it, so this looks for it anew."""
        return any(f"WIDTH={width}\n" in self._xdotool("getwindowgeometry", "--shell", found) for found in self._find())

    def screenshot(self):
        geometry = dict(line.split("=") for line in self._xdotool("getwindowgeometry", "--shell", self._id).split())
        x, y, width, height = (int(geometry[name]) for name in ("X", "Y", "WIDTH", "HEIGHT"))
        return ImageGrab.grab((x, y, x + width, y + height), xdisplay=self._display)

    def close(self):
        self.process.kill()
        self.process.communicate()


class Page:
    """A gateway's web page in a browser."""

    def __init__(self, browser, link):
        self.page = browser.new_page(viewport={"width": 1100, "height": 800})
        self.page.set_default_timeout(90_000)
        self.errors = []
        self.requests = []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(link)
        self.screen = self.page.locator("#screen")
        self.scene_width = None  # A test sets this before it clicks, since the page scales the scene.

    def start(self, game, opponent, person):
        self.page.click(f"#games [value={game}]")
        if opponent:
            self.page.select_option("#others", opponent)
        self.page.fill("#person", person)
        self.page.click("#play")
        self.screen.wait_for()

    def key(self, name, down):
        symbol = f"Arrow{name.capitalize()}" if name in ARROWS else BROWSER_KEYS.get(name, name)
        (self.page.keyboard.down if down else self.page.keyboard.up)(symbol)

    def click(self, x, y):
        self.point_at(x, y)
        self.button(True)
        self.button(False)

    def point_at(self, x, y):
        box = self.screen.bounding_box()
        scale = box["width"] / self.scene_width
        self.page.mouse.move(box["x"] + x * scale, box["y"] + y * scale)

    def button(self, down):
        (self.page.mouse.down if down else self.page.mouse.up)()

    def screenshot(self):
        return Image.open(io.BytesIO(self.screen.screenshot())).convert("RGB")

    def close(self):
        self.page.context.close()
