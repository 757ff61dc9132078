"""Real compiles on lavapipe get their names, through the loader."""
import re

from cli.command import window
from real.test_windows import play


def names_by_frame(tmp_path, switches):
    log, _ = play(tmp_path, f"work=1 frames=100 {switches}")
    found = {hitch["frame"]: hitch["pipelines"] for hitch in window(log.path)["hitches"]["list"]
             if "pipelines" in hitch}
    return log, found


def test_names_and_hashes(tmp_path):
    log, found = names_by_frame(tmp_path, "debug_names at=40:real-compile:300")
    assert list(found) in ([39], [40], [41]), found
    name, *hashes = found.popitem()[1]
    assert name == "scripted-app"
    assert hashes and all(re.fullmatch("comp_[0-9a-f]{16}", each) for each in hashes)
    assert len(log.of("compile")) <= 2 * 16


def test_only_a_thread_that_was_awaited_is_named(tmp_path):
    log, found = names_by_frame(tmp_path, "debug_names at=30:awaited-compile:300 "
                                          "at=60:unawaited-compile:300 at=61:cpu:2000")
    assert [names[0] for frame, names in found.items() if frame < 50] == ["helper"], found
    assert not [frame for frame in found if frame > 50], found
    assert log.of("compile", name="helper")[-1]["time_ns"] > log.frames[59]["present_begin_ns"]
