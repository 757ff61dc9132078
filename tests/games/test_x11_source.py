"""The x11 source under Wine, whose windows are Xlib's."""
import pytest

from real.x_servers import DRI3_STAND_IN


@pytest.mark.parametrize("api", [11, 12])
def test_frames_get_the_x_servers_times(wine, tmp_path, api):
    log = wine.play(tmp_path, f"api={api} frames=40 work=20", env={"LD_PRELOAD": DRI3_STAND_IN}).log
    assert {swapchain["source"] for swapchain in log.swapchains} == {"x11"}
    assert sum(frame["status"] != "unknown" for frame in log.frames) >= 30
    assert min(frame["latency_ns"] for frame in log.of("frame", status="displayed")) > 0
