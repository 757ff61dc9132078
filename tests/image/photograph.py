"""Takes the README's picture: PYTHONPATH=tests python3 -m image.photograph docs/images/hud.png

It is vkcube on Weston, inside Xvfb. The hitch is real: the process is stopped for a moment.
Lavapipe is disguised, since the HUD is opaque on a software renderer.
"""
import signal
import sys
import tempfile
import time
from pathlib import Path

from input.rig import desktop

from .screens import Screen, cube, disguise, grab_x11

SIDE = 1080
ROWS = ("displayed_fps,low_1_fps,latency_ms,input_latency_ms,graph,cpu_percent,gpu_time_ms,"
        "app_ram_mib,refresh,bottleneck,last_hitch")


def main(path: str) -> None:
    with desktop("wayland", SIDE) as on, tempfile.TemporaryDirectory() as folder:
        screen = Screen(on.variables, lambda: grab_x11(on.x_display))
        variables = {"PRESENTSCOPE_HUD": "full", "PRESENTSCOPE_HUD_ROWS": ROWS,
                     "PRESENTSCOPE_FPS": 0, "XDG_STATE_HOME": folder, "LP_NUM_THREADS": 2}
        with cube(screen, Path(folder), (SIDE, SIDE), variables, [disguise()]) as app:
            on.injector.move(SIDE - 1, SIDE - 1)
            for step in range(30):
                time.sleep(0.2)
                on.injector.tap("a")
                if step == 21:
                    app.process.send_signal(signal.SIGSTOP)
                    time.sleep(0.08)
                    app.process.send_signal(signal.SIGCONT)
            screen.grab().crop((0, 0, SIDE, SIDE // 2)).save(path, optimize=True)


if __name__ == "__main__":
    main(sys.argv[1])
