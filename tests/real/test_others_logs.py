"""The log that Mesa's overlay itself writes of vkcube."""
import pytest

from bench import stack
from cli.command import summary
from real.programs import MAILBOX, WESTON, run, vkcube

FRAMES = 40


@pytest.mark.parametrize("columns", ["fps", "device=0,format=0,fps=0,frame"])
def test_mesas_overlay(tmp_path, columns):
    """Without a sampling period it has a row for every frame but the first."""
    path = tmp_path / "overlay.csv"
    run([*WESTON, *vkcube(FRAMES, MAILBOX)], stack.environment(tmp_path, [stack.mesa_overlay()]) | {
        "VK_LAYER_MESA_OVERLAY_CONFIG": f"output_file={path},fps_sampling_period=0,{columns}"})
    found = summary(path)
    assert (found["capture"], found["samples"]["count"]) == ("Mesa overlay", FRAMES - 1)
    assert found["samples"]["mean_fps"] * found["samples"]["duration_s"] == pytest.approx(
        FRAMES, abs=1.5)
