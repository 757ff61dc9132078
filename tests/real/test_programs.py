"""Programs and layers that we did not write. A stopwatch layer above ours counts the presents."""
import platform
import re

import pytest

from bench import stack
from harness.launch import validation_prefix
from real.programs import WESTON, XVFB, only_log, run, vkcube

FRAMES = 30
FEATURES = {"PRESENTSCOPE_GPU": "1", "PRESENTSCOPE_STALLS": "1"}
ENDLESS = {"STOPWATCH_FRAMES": str(FRAMES)}
ZINK = {
    "MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink", "LIBGL_ALWAYS_SOFTWARE": "1"}


def mpv():
    # mpv takes a software device only by name.
    [device] = re.findall("'(.*)'", run(["mpv", "--no-config", "--vulkan-device=help"], {}))
    return ["mpv", "--no-config", "--vo=gpu", "--gpu-api=vulkan", f"--vulkan-device={device}",
            "--no-audio", "--untimed", "--framedrop=no", f"--frames={FRAMES}",
            "av://lavfi:testsrc=size=160x120"]


PROGRAMS = {
    "vkcube-wayland": (WESTON, lambda: vkcube(FRAMES), {}),
    "vkcube": (XVFB, lambda: ["vkcube", "--c", str(FRAMES)], {}),
    "vkcubepp": (XVFB, lambda: ["vkcubepp", "--c", str(FRAMES)], {}),
    "mpv-wayland": (WESTON, mpv, {}),
    "mpv-x11": (XVFB, mpv, {}),
    "vkd3d-triangle": (XVFB, lambda: ["vkd3d-triangle"], ENDLESS),
    "vkd3d-gears": (XVFB, lambda: ["vkd3d-gears"], ENDLESS),
    "zink-glxgears": (XVFB, lambda: [f"glxgears.{platform.machine()}-linux-gnu"], ENDLESS | ZINK),
}


def check_accounts(folder, session):
    log = only_log(folder)
    presents = len(stack.laps(folder))
    assert presents >= FRAMES // 2
    assert len(log.frames) == presents
    assert not log.of("lost")
    assert log.of("end")[0]["frames"] == presents
    if session is WESTON:
        assert {swapchain["source"] for swapchain in log.swapchains} == {"wayland"}
        assert any(frame["status"] == "displayed" for frame in log.frames)
    else:
        assert all(line["source"] == "none" and line["reason"] for line in log.swapchains)
        assert all(frame["status"] == "unknown" for frame in log.frames)
    return log


@pytest.mark.parametrize("features", [{}, FEATURES], ids=["plain", "gpu+stalls"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_every_present_is_logged(tmp_path, name, features):
    session, command, variables = PROGRAMS[name]
    layers = stack.environment(tmp_path, [stack.shim("outer"), stack.presentscope()])
    output = run([*session, *command()], layers | variables | features)
    assert "presentscope:" not in output
    log = check_accounts(tmp_path, session)
    assert any("gpu_busy_ns" in frame for frame in log.frames) == bool(features)


def validation():
    prefix = validation_prefix()
    [manifest] = prefix.glob("share/vulkan/explicit_layer.d/*validation.json")
    layer = stack.from_manifest(manifest)
    return layer | {"library_path": str(prefix / "lib/libVkLayer_khronos_validation.so")}


@pytest.mark.parametrize("ours_first", [True, False], ids=["above", "below"])
@pytest.mark.parametrize("neighbour", [stack.mangohud, stack.mesa_overlay, validation])
def test_beside_another_layer(tmp_path, loader, neighbour, ours_first):
    pair = [stack.presentscope(), neighbour()][::1 if ours_first else -1]
    variables = stack.environment(tmp_path, [stack.shim("outer"), *pair]) | loader | FEATURES
    output = run([*WESTON, *vkcube(FRAMES)], variables | {"VK_LOADER_DEBUG": "layer"})

    chain = output.partition("vkCreateDevice layer callstack")[2]
    assert 0 < chain.find(pair[0]["name"]) < chain.find(pair[1]["name"])
    assert not re.search("Validation (Error|Warning)|VUID-", output)
    assert len(check_accounts(tmp_path, WESTON).frames) == FRAMES
