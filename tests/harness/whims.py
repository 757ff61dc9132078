"""Makes the scripted app do what tests/display/whims.c can, in real time."""
from pathlib import Path

from .launch import BUILD, environment

WHIMS = BUILD / "tests/display/libwhims.so"


def with_whim(folder: Path, whim: str, cue: str) -> dict[str, str]:
    preloads = environment(folder, virtual=False)["LD_PRELOAD"]
    return {"LD_PRELOAD": f"{WHIMS}:{preloads}", "WHIM": whim, "WHIM_AT": cue}
