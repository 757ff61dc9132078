"""Time added to the app's calls on real window systems, at a rate that leaves the caches cold."""
from collections.abc import Callable, Iterator

from bench import stack
from bench.calls import Sample, added_time, by_default, collect, floor, rivals
from bench.measure import Setup, scratch, together
from harness import APP
from real.programs import WESTON, run
from real.x_servers import DRI3_STAND_IN, XVFB, x_server

ROUNDS = 12


def playing(session: list[str], surface: str, **variables: str) -> Callable[[Setup], Sample]:
    def measure(setup: Setup) -> Sample:
        with scratch() as folder:
            layers = stack.environment(folder, stack.timed(setup.layers))
            run([*session, APP, f"surface={surface}", "mode=mailbox", "fps=240", "frames=300"],
                layers | setup.variables | variables)
            return collect(folder)
    return measure


def tables() -> Iterator[str]:
    setups = [setup for setup in rivals() if "MangoHud" not in setup.name]
    setups += [by_default(), floor()]
    asking = Setup("A layer that only asks for feedback", [stack.shim("floor_feedback")])
    yield added_time("Weston, 240 fps, source `wayland`",
                     together([*setups, asking], ROUNDS, playing(WESTON, "desktop")))
    with x_server(XVFB) as display:
        measure = playing([], "x11", DISPLAY=display, LD_PRELOAD=DRI3_STAND_IN)
        yield added_time("Xvfb, 240 fps, source `x11`", together(setups, ROUNDS, measure))
