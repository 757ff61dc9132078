"""check and compare on vkcube's own logs."""
import json
from pathlib import Path

from cli.command import COMMAND, presentscope, window
from harness import read_log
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


def test_bench_sets_vkcube_against_a_capped_one(tmp_path):
    cube = " ".join(vkcube(100000))
    said = run([*WESTON, COMMAND, "bench", "--dir", tmp_path, "--runs", "1", "--warmup", "0",
                "--duration", "3", f"PRESENTSCOPE_FPS=10 {cube}", f"PRESENTSCOPE_FPS=5 {cube}"], {},
               timeout=100)
    assert "For PRESENTSCOPE_FPS=5 against PRESENTSCOPE_FPS=10" in said
    logs = [read_log(path) for path in tmp_path.glob("*.jsonl")]
    assert sorted(log.header["settings"]["fps"] for log in logs) == [5, 10]
    for log in logs:
        assert log.complete and not Path(f"/proc/{log.header['pid']}").exists()
        assert log.frames[-1]["present_begin_ns"] - log.frames[0]["present_begin_ns"] >= 3e9
    assert (tmp_path / "report.html").stat().st_size > 0
