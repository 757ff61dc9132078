"""Private X servers, and the variables that make lavapipe use their Present extension."""
import contextlib
import os
import signal
import subprocess
from collections.abc import Iterator

from harness import BUILD
from real.programs import WESTON

DRI3_STAND_IN = str(BUILD / "tests/display/libdri3_stand_in.so")
XVFB = ["Xvfb", "-screen", "0", "640x480x24"]
XWAYLAND = [*WESTON, "Xwayland"]


@contextlib.contextmanager
def x_server(command: list[str]) -> Iterator[str]:
    """Yields its DISPLAY."""
    reader, writer = os.pipe()
    with subprocess.Popen([*command, "-nolisten", "tcp", "-noreset", "-displayfd", str(writer)],
                          pass_fds=[writer], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                          start_new_session=True) as server:
        os.close(writer)
        try:
            with open(reader, encoding="ascii") as announcement:
                number = announcement.readline().strip()
            assert number, f"{command} did not start"
            yield f":{number}"
        finally:
            os.killpg(server.pid, signal.SIGTERM)


def give_dot_clock(display: str) -> None:
    """Switches Xvfb to a mode of 60 Hz. Its own has no timings."""
    timings = "25.2 640 656 752 800 480 490 492 525"
    for words in (f"--newmode timed {timings}", "--addmode screen timed",
                  "--output screen --mode timed"):
        subprocess.run(["xrandr", "--display", display, *words.split()], check=True, timeout=60)
