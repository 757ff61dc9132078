"""What sampling the stacks costs: a sampled thread, the layer's own thread, and the log."""
import json
import subprocess
from collections.abc import Iterator
from statistics import median

from bench import stack
from bench.measure import scratch, table
from harness import APP, BUILD
from stacks.profiles import METHODS

FRAMES = 1800
GAMES = {
    "A hitch each second": " ".join(f"at={frame}:work:50" for frame in range(60, FRAMES, 60)),
    "Uneven throughout": "cpu=1 jitter=45",
}


def toll(method: str) -> list[str]:
    output = subprocess.check_output([*METHODS[method], BUILD / "tests/stacks/toll"])
    rounds = [json.loads(line) for line in output.splitlines()]
    return [f"`{rounds[0]['method']}`",
            *(f"{median(each[key] for each in rounds):.2%}" for key in ("taken", "own"))]


def log_share(name: str) -> list[str]:
    with scratch() as folder:
        variables = stack.simulated(folder, [stack.presentscope()], "gpu=simulated")
        subprocess.run([APP, f"frames={FRAMES}", "work=2", *GAMES[name].split()], check=True,
                       env=variables | {"PRESENTSCOPE_STACKS": "1"}, stdout=subprocess.DEVNULL)
        lines = next(folder.glob("*.jsonl")).read_text().splitlines()
    profiles = [line for line in lines if line.startswith('{"type":"stacks"')]
    return [name, str(len(profiles)), f"{sum(map(len, profiles)) / sum(map(len, lines)):.1%}"]


def tables() -> Iterator[str]:
    yield table(["Method", "Taken from a busy thread", "The layer's thread, of a core"],
                [toll(method) for method in METHODS])
    yield table([f"{FRAMES} frames", "Profiles", "Their share of the log"],
                [log_share(name) for name in GAMES])
