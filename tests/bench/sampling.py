"""What the kernel's view and the sensors cost, in CPU time and in the log's size."""
import subprocess
import tempfile
import time
from pathlib import Path

from bench import stack
from harness import APP

SECONDS = 5
CASES = {
    "60 fps": ("", "", {"SYSTEM": "1", "SENSORS": "1"}),
    "240 fps": ("", "hz=240", {"SYSTEM": "1", "SENSORS": "1"}),
    "About 30 fps, uneven": ("cpu=10 jitter=45", "", {"SYSTEM": "1", "SENSORS": "1"}),
}


def samplers_ns(pid: int) -> int:
    return sum(int((task / "schedstat").read_text().split()[0])
               for task in Path(f"/proc/{pid}/task").iterdir()
               if (task / "comm").read_text().strip() in ("presentscope-sy", "presentscope-se"))


def measure(folder: Path, app: str, display: str, settings: dict[str, str]) -> tuple[float, float]:
    """Shares of a core, and of the rest of the log."""
    variables = stack.simulated(folder, [stack.presentscope()], f"gpu=simulated {display}")
    variables |= {f"PRESENTSCOPE_{name}": value for name, value in settings.items()}
    with subprocess.Popen([APP, "frames=1000000", *app.split()], env=variables,
                          stdout=subprocess.DEVNULL) as process:
        try:
            time.sleep(SECONDS)  # for the sampler to find its pace
            before, start = samplers_ns(process.pid), time.monotonic_ns()
            time.sleep(SECONDS)
            cpu = (samplers_ns(process.pid) - before) / (time.monotonic_ns() - start)
        finally:
            process.kill()
    lines = next(folder.glob("*.jsonl")).read_text().splitlines()
    samples = sum(len(line) for line in lines if line.startswith('{"type":"system"'))
    return cpu, samples / (sum(map(len, lines)) - samples)


if __name__ == "__main__":
    for name, case in CASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            print("| {} | {:.2%} | {:.1%} |".format(name, *measure(Path(scratch), *case)))
