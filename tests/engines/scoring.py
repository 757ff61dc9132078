"""Judges the summary's answer to each planted stutter.

usage: python3 -m engines.scoring FOLDER...    (from tests/; scores the runs below them again)
"""
import hashlib
import json
import re
import statistics
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable, Optional, Sequence

from harness.logs import Line, parse_lines

from . import rig
from .answers import ANSWERS, HOSTS, INNOCENT, NO_MODULE, SYSTEM, Answer
from .planting import DELEGATED

Event = dict[str, Any]
Hitch = dict[str, Any]
RIGHT, WEAK, NOT_NAMED, WRONG = GRADES = "right", "weak", "not named", "wrong"
FOR_A_THREAD = ("lock", "thread")
# The frames in which an engine or its driver may still be doing what a script asked for.
TRAILING_FRAMES = 5


@dataclass
class Score:
    folder: Path
    event: Event
    hitch: Optional[Hitch]
    grade: str
    reason: str

    def __str__(self) -> str:
        planted = " ".join(str(self.event[key]) for key in ("engine", "kind", "place", "phase"))
        said = {key: value for key, value in (self.hitch or {}).items()
                if key in ("time_s", "cause", "thread", "tid", "waited_on", "pipelines", "function",
                           "module", "evidence")}
        return f"{self.grade}: {planted}: {self.reason}\n    {said}\n    {self.folder}"


def culprits(event: Event, run: Sequence[Event]) -> set[int]:
    """The threads that held the frame up."""
    if not ANSWERS[event["kind"]].is_shared_out:
        return {event["tid"]}
    extra = {tid: ms - statistics.median(dict(other["cpu_ms"]).get(tid, 0) for other in run)
             for tid, ms in event["cpu_ms"]}
    return {tid for tid, ms in extra.items() if ms >= max(extra.values()) / 4}


def grade_code(hitch: Hitch, answer: Answer) -> Optional[str]:
    """The system's code is judged with its callers, as the summary shows it."""
    if "module" not in hitch:
        return None
    stack = hitch.get("stack", [{"module": hitch["module"]}])
    if any(re.match(INNOCENT, call.get(key, "")) for call in stack
           for key in ("function", "module")):
        return WRONG
    start = next(index for index, call in enumerate(stack)
                 if (call["module"], call.get("offset")) == (hitch["module"], hitch.get("offset")))
    for call in stack[start:]:
        if re.search(answer.functions, call.get("function", "")):
            return RIGHT
        if re.match(answer.modules, call["module"]):
            return RIGHT
        if re.match(HOSTS, call["module"]):
            return WEAK
        if not re.match(f"{SYSTEM}|{NO_MODULE}", call["module"]):
            return WRONG if "function" in call or call["module"] != "game.exe" else None
    return None


def grade_wait(hitch: Hitch, event: Event, answer: Answer) -> Optional[str]:
    if "waited_on" not in hitch:
        return None
    kind, name = hitch["waited_on"]["kind"], hitch["waited_on"].get("name")
    if kind in FOR_A_THREAD and (not answer.waits or name == hitch["thread"]):
        return None  # That is how the frame waited for the culprit.
    if kind not in answer.waits and not (kind == "file" and event.get("name") == name):
        return WRONG
    if name and event.get("name"):
        return RIGHT if event["name"] in name else WRONG
    return WEAK


def grade_shaders(hitch: Hitch, event: Event, folder: Path) -> Optional[str]:
    """Only DXVK's names can be worked out from what the game knows."""
    if not hitch.get("pipelines") or event["kind"] == "texture":  # A first picture needs a shader.
        return None
    if event["kind"] != "shader":
        return WRONG
    if event["engine"] != "dxvk":
        return WEAK
    digest = hashlib.sha1((folder / f"shader{event['index']}.dxbc").read_bytes()).hexdigest()
    return RIGHT if f"FS_{digest[:8]}" in " ".join(hitch["pipelines"]) else WRONG


def judge(hitch: Optional[Hitch], event: Event, run: Sequence[Event], folder: Path,
          has_stacks: bool) -> tuple[str, str]:
    """One false claim makes the answer wrong, whatever else it has."""
    if hitch is None or "tid" not in hitch:
        return NOT_NAMED, "no thread" if hitch else "no hitch"
    answer, threads = ANSWERS[event["kind"]], culprits(event, run)
    if event["kind"] == "child" and (hitch["tid"] == event.get("child")
                                     or hitch["thread"] == event["name"]):
        return RIGHT, "the child"
    if hitch["tid"] not in threads:
        waits_for_another = hitch.get("waited_on", {}).get("kind") in FOR_A_THREAD
        if hitch["tid"] == event["frame_tid"] and waits_for_another:
            return NOT_NAMED, f"the thread that waited for {threads}"
        return WRONG, f"the thread is one of {threads}"

    grades = {"code": grade_code(hitch, answer), "wait": grade_wait(hitch, event, answer),
              "shader": grade_shaders(hitch, event, folder)}
    for grade in WRONG, RIGHT, WEAK:
        if grade in grades.values():
            return grade, ", ".join(claim for claim in grades if grades[claim] == grade)
    if not has_stacks and not answer.waits and event["kind"] != "shader":
        return WEAK, "the thread, which is all that can be known without stacks"
    return NOT_NAMED, "only the thread"


def hitch_of(event: Event, frames: Sequence[Line], hitches: Iterable[Hitch]) -> Optional[Hitch]:
    """The longest among the frames that the event can have delayed."""
    first = sum(frame["present_begin_ns"] < event["begin_ns"] for frame in frames) - 1
    last = sum(frame["present_begin_ns"] < event["end_ns"] for frame in frames)
    last += TRAILING_FRAMES if event["kind"] in DELEGATED else 2
    near = {(frame["swapchain"], frame["frame"]) for frame in frames[first:last]}
    found = [hitch for hitch in hitches if (hitch["swapchain"], hitch["frame"]) in near]
    return max(found, key=lambda hitch: hitch["duration_ms"]) if found else None


def score(folder: Path) -> list[Score]:
    run = json.loads((folder / "events.json").read_text())
    [path] = folder.glob("logs/*.jsonl")
    frames = [line for line in parse_lines(path.read_text()) if line["type"] == "frame"]
    summary = rig.summarize(path, is_in_debian_13=run[0]["engine"] != "dxvk")
    scores = []
    for event in run:
        hitch = hitch_of(event, frames, summary["hitches"]["list"])
        scores.append(Score(folder, event, hitch,
                            *judge(hitch, event, run, folder, event["has_stacks"])))
    return scores


def table(scores: Sequence[Score]) -> str:
    """The misses, and then the counts."""
    rows = [str(each) for each in scores if each.grade in (NOT_NAMED, WRONG)]
    for key in "kind", "engine", "has_stacks":
        for value in sorted({each.event[key] for each in scores}):
            counts = Counter(each.grade for each in scores if each.event[key] == value)
            rows.append(f"{key}={value!s:12}" + "".join(f"{counts[grade]:4} {grade}"
                                                        for grade in GRADES))
    return "\n".join(rows)


if __name__ == "__main__":
    print(table([each for top in sys.argv[1:] for path in sorted(Path(top).rglob("events.json"))
                 for each in score(path.parent)]))
