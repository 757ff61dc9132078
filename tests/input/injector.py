"""Sends real input to an X server through XTEST, from this process, so that its time is known."""
import ctypes
import time
from dataclasses import dataclass

# The kernel's numbers for keys.
KEYS = {"a": 30, "b": 48, "q": 16, "shift": 42, "right_shift": 54, "ctrl": 29, "home": 102,
        "f2": 60, "f6": 64, "f7": 65, "f8": 66, "f10": 68, "f1": 59, "z": 44, "y": 21, "2": 3,
        "semicolon": 39, "caps": 58, "alt": 56, "right_alt": 100, "up": 103, "down": 108}
KEYCODE_OFFSET = 8
POINTER_ROOT, GRAB_ASYNC, INPUT_ONLY = 1, 1, 2


@dataclass
class Injection:
    """The server handled the event between these instants."""

    before_ns: int
    after_ns: int


class Injector:
    def __init__(self, display: str) -> None:
        self.x11, self.xtest = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXtst.so.6")
        self.x11.XOpenDisplay.restype = ctypes.c_void_p
        self.display = ctypes.c_void_p(self.x11.XOpenDisplay(display.encode()))
        assert self.display.value
        self.root = self.call("XDefaultRootWindow")
        self.call("XAutoRepeatOff")

    def send(self, name: str, *arguments: int) -> int:
        function = getattr(self.xtest if name.startswith("XTest") else self.x11, name)
        return int(function(self.display, *map(ctypes.c_long, arguments)))

    def call(self, name: str, *arguments: int) -> int:
        result = self.send(name, *arguments)
        self.send("XSync", 0)
        return result

    def inject(self, name: str, *arguments: int) -> Injection:
        before_ns = time.monotonic_ns()
        self.call(name, *arguments, 0)
        return Injection(before_ns, time.monotonic_ns())

    def key(self, name: str, is_down: bool) -> Injection:
        return self.inject("XTestFakeKeyEvent", KEYS[name] + KEYCODE_OFFSET, is_down)

    def button(self, number: int, is_down: bool) -> Injection:
        return self.inject("XTestFakeButtonEvent", number, is_down)

    def move(self, x: int, y: int) -> Injection:
        return self.inject("XTestFakeMotionEvent", 0, x, y)

    def tap(self, *names: str) -> Injection:
        """Presses the keys in order and lets them go. "click" is the left button."""
        if names == ("click",):
            pressed = self.button(1, True)
            self.button(1, False)
            return pressed
        pressed = [self.key(name, True) for name in names][-1]
        for name in reversed(names):
            self.key(name, False)
        return pressed

    def focus(self, window: int) -> None:
        self.call("XSetInputFocus", window, POINTER_ROOT, 0)

    def create_window(self, x: int, y: int, size: int) -> int:
        window = self.call("XCreateSimpleWindow", self.root, x, y, size, size, 0, 0, 0)
        self.call("XMapWindow", window)
        return window

    def grab_keyboard(self, window: int) -> None:
        assert self.call("XGrabKeyboard", window, 0, GRAB_ASYNC, GRAB_ASYNC, 0) == 0

    def close(self) -> None:
        self.send("XCloseDisplay")
