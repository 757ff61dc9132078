"""check and compare on vkcube's own logs."""
import json

from cli.command import COMMAND, presentscope, window
from real.programs import WESTON, run, vkcube


def test_a_real_freeze_breaks_a_budget(tmp_path):
    script = f"""{" ".join(vkcube(150))} &
        until [ $(cat "$PRESENTSCOPE_DIR"/*.jsonl 2>&1 | grep -c '"type":"frame"') -ge 20 ]
        do kill -0 $! && sleep 0.05 || exit; done
        kill -STOP $!; sleep 3; kill -CONT $!; wait $!"""
    run([*WESTON, COMMAND, "run", "--dir", tmp_path, "--", "sh", "-c", script], {})
    assert window(tmp_path)["lows_fps"]["displayed"]["low_0_1"] < 1
    presentscope("check", "--min-low-0.1", 1, tmp_path, status=1)


def test_real_runs_are_named_by_their_settings(tmp_path):
    for fps in (30, 10):
        run([*WESTON, COMMAND, "run", "--dir", tmp_path, "--fps", str(fps), "--", *vkcube(15)], {})
    groups = json.loads(presentscope("compare", "--json", tmp_path).stdout)["groups"]
    assert {group["name"] for group in groups} == {"fps=30", "fps=10"}
    assert {group["runs"][0]["frames"] for group in groups} == {15}
