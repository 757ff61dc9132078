"""Hitches of a known cause, as switches for the scripted app and the simulated display."""
from typing import Iterable, NamedTuple

CAUSES = ("cpu", "compile", "gpu", "recreation", "display")


class Hitch(NamedTuple):
    frame: int  # counts the window's presents, across swapchains
    cause: str
    ms: float


def plant(hitches: Iterable[Hitch]) -> tuple[str, str]:
    """The app's switches and the display's."""
    app, display = [], []
    for frame, cause, ms in hitches:
        if cause == "display":
            display.append(f"at={frame}:delay:{ms}")
        elif cause == "recreation":
            display.append(f"at={frame - 1}:slow-create:{ms}")
            app.append(f"at={frame}:recreate")
        else:
            app.append(f"at={frame}:{cause}:{ms}")
    return " ".join(app), " ".join(display)
