"""doctor, on real window systems and on the simulated display."""
import contextlib
import json
import os
import pwd
import re
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from cli.command import BUILD, COMMAND, ROOT, words
from harness import APP, environment
from harness.controlling import wait_for
from harness.launch import LAVAPIPE, validation_prefix
from harness.neighbours import FRAME_GENERATOR, place
from real.programs import only_log, vkcube

LIBRARY = "layer/libVkLayer_presentscope.so"
MANIFESTS = "share/vulkan/implicit_layer.d"


@pytest.fixture(autouse=True)
def no_installed_layer(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("VK_ICD_FILENAMES", str(LAVAPIPE))
    for name in ("XDG_DATA_HOME", "XDG_DATA_DIRS"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp("data")))


@pytest.fixture
def new_loader(monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", str(validation_prefix() / "lib/libvulkan.so.1"))


def doctor(*wrapper, program=COMMAND, status=0, timeout=60, **variables):
    done = subprocess.run([*wrapper, program, "doctor", f"--timeout={timeout}"], text=True,
                          capture_output=True, env=os.environ | variables, timeout=170, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    assert ("\nProblem " in done.stdout) == (status == 1)
    return " ".join(done.stdout.split())


def simulated(folder, switches, **faults):
    variables = environment(folder, switches, layer=False, virtual=False, faults=faults)
    return variables | {"DISPLAY": ""}


@contextlib.contextmanager
def headless_sway():
    """Yields its process and its clients' variables. Sway refuses to run as root."""
    account = {}
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            account = {"user": nobody.pw_uid, "group": nobody.pw_gid}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        Path(folder, "config").write_text("xwayland disable\nswaybg_command -\n")
        variables = {"PATH": os.environ["PATH"], "XDG_RUNTIME_DIR": folder,
                     "WLR_BACKENDS": "headless", "WLR_RENDERER": "pixman"}
        with subprocess.Popen(["sway", "--config", "config"], env=variables, cwd=folder,
                              **account) as process:
            try:
                [path] = wait_for(lambda: list(Path(folder).glob("wayland-?")), 60)
                wait_for(lambda: accepts(path), 60)
                yield process, {"XDG_RUNTIME_DIR": folder, "WAYLAND_DISPLAY": path.name}
            finally:
                process.kill()


def accepts(path):
    with socket.socket(socket.AF_UNIX) as client:
        return client.connect_ex(str(path)) == 0


def install_copy(prefix):
    """The command, the manifests and the library that they name."""
    shutil.copytree(BUILD / "share", prefix / "share")
    for source, name in (COMMAND, "bin/presentscope"), (BUILD / LIBRARY, LIBRARY):
        (prefix / name).parent.mkdir()
        shutil.copy(source, prefix / name)
    return prefix / "bin/presentscope"


def test_weston(tmp_path):
    output = doctor(ROOT / "tools/headless", TMPDIR=str(tmp_path))
    timed = re.search(r"source wayland: latency to first pixel out, for (\d+) of 30", output)
    assert timed and int(timed[1]) >= 15
    assert "64-bit" in output and "llvmpipe" in output
    assert not list(tmp_path.iterdir())


def test_x11_without_display_times(xvfb):
    output = doctor(*xvfb)
    assert "X11 source none: frame times, but no display times" in output
    assert "For more: run the app as a Wayland client" in output


@pytest.mark.parametrize("place", ["config", "variable"])
def test_a_chosen_source_is_the_one_that_is_tried(tmp_path, place):
    (tmp_path / "config").write_text("source = none\n")
    choice = ({"PRESENTSCOPE_CONFIG": str(tmp_path / "config")} if place == "config"
              else {"PRESENTSCOPE_SOURCE": "none"})
    output = doctor(**simulated(tmp_path, "spec") | choice)
    assert "source none: frame times, but no display times" in output
    assert "For more: set the source to auto" in output


def test_gpus_that_change_places(tmp_path, xvfb):
    (tmp_path / "libvulkan.so.1").symlink_to(BUILD / "tests/cli/libtwo_gpus.so")
    output = doctor(*xvfb, LD_LIBRARY_PATH=str(tmp_path),
                    REAL_LOADER=str(validation_prefix() / "lib/libvulkan.so.1"))
    assert re.search(r"GPU blind X11 not tested: .* GPU llvmpipe \(.*\) X11 source", output)


def skip_unless_sway_is_silent():
    version = subprocess.check_output(["sway", "--version"], text=True)
    if "version 1.7" not in version:
        pytest.skip(f"headless Sway 1.7 gives no display times, but this is {version.strip()}")


def test_headless_sway_offers_display_times_that_never_come():
    skip_unless_sway_is_silent()
    with headless_sway() as (_, variables):
        output = doctor(**variables)
    assert "Wayland source wayland: frame times, but no display times" in output
    assert "none of 30 frames got one" in output and "latency" not in output


def test_summary_gives_the_logs_own_reason_on_headless_sway(tmp_path):
    skip_unless_sway_is_silent()
    with headless_sway() as (_, variables):
        output = words("run", "--", *vkcube(30),
                       env=os.environ | variables | {"PRESENTSCOPE_DIR": str(tmp_path)})
    reasons = {frame["reason"] for frame in only_log(tmp_path).frames if "reason" in frame}
    assert any(reason in output for reason in reasons) and "doctor" not in output


@pytest.mark.parametrize("profile, answer", [
    ("spec", "source present_timing: latency to first pixel visible"),
    ("mesa-xwayland", "source present_timing: latency to leaving the present queue"),
    ("wait1", "source present_wait: latency to the end of a present wait (an estimate)"),
    ("spec stuck=1", "source present_timing: frame times, but no display times")])
def test_the_answer_is_the_layers_own(tmp_path, profile, answer):
    output = doctor(**simulated(tmp_path, profile))
    assert answer in output and "Simulated display" in output


def test_frames_that_were_displayed_at_an_unknown_time_are_not_blamed_on_the_screen(tmp_path):
    output = doctor(**simulated(tmp_path, "omits=both domain=swapchain"))
    assert "the clock of a stage could not be calibrated" in output
    assert "discarded" not in output and "unlocked" not in output


def test_the_other_layers_are_named_with_what_follows(tmp_path):
    variables = simulated(tmp_path, "spec") | place(tmp_path, beneath=FRAME_GENERATOR)
    output = doctor(**variables, STAND_IN_MULTIPLIER="2")
    assert "Layers beneath presentscope's: lsfg-vk-layer, simulated_display" in output
    assert "lsfg-vk's frames are not seen" in output


def test_a_compositor_that_has_died():
    with headless_sway() as (process, variables):
        process.kill()
        process.wait()
        assert "WAYLAND_DISPLAY names does not answer" in doctor(status=1, **variables)


def test_a_compositor_that_is_frozen():
    """To a client, that is a socket that nobody reads. Unlike a stopped process, it cannot die."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as server:
        server.bind(f"{folder}/frozen")
        server.listen()
        output = doctor(status=1, timeout=2, XDG_RUNTIME_DIR=folder, WAYLAND_DISPLAY="frozen")
    assert "WAYLAND_DISPLAY names does not answer within 2 s" in output


def test_a_dead_compositor_beside_a_working_x_server(tmp_path, xvfb):
    output = doctor(*xvfb, status=1, XDG_RUNTIME_DIR=str(tmp_path), WAYLAND_DISPLAY="gone")
    assert "WAYLAND_DISPLAY names does not answer" in output and "X11 source" in output


def test_a_display_that_names_no_x_server():
    assert "DISPLAY names does not answer" in doctor(status=1, DISPLAY="no display")


def test_the_size_of_the_logs_and_a_low_disk(tmp_path):
    """Of a disk of 100 GiB, the last one is left alone."""
    logs = tmp_path / "logs"
    logs.mkdir()
    for name, kib in {"a.jsonl": 1024, "b.jsonl.gz": 512, "notes.txt": 2048}.items():
        (logs / name).write_bytes(bytes(kib * 1024))
    output = doctor(status=1, **simulated(tmp_path, "", command_free_kib=(1024 - 300) * 1024))
    assert f"Logs {logs}: 2 logs, 1.5 MiB" in output
    assert "nearly full, so a capture would end at once: free more than 300 MiB" in output
    assert "nearly full" not in doctor(**simulated(tmp_path, "", command_free_kib=1025 * 1024))


def test_a_black_box_that_waits_for_another_directory(tmp_path):
    game, logs = tmp_path / "game", tmp_path / "game/logs"
    game.mkdir()
    variables = environment(game, settings={"capture": "manual", "control": 0, "hotkeys": 0})
    subprocess.run([APP, "frames=30", "end=kill"], env=os.environ | variables, timeout=60,
                   capture_output=True, check=False)
    output = doctor(**simulated(tmp_path, ""))
    assert not list(logs.glob("*"))
    subprocess.run([COMMAND, "summary", logs], capture_output=True, timeout=60, check=True)
    assert f"wait in memory; 'presentscope summary {logs}' saves them" in output
    assert len(list(logs.glob("*.jsonl"))) == 1
    assert str(logs) not in doctor(**simulated(tmp_path, ""))


def test_a_test_app_that_hangs(tmp_path):
    output = doctor(status=1, timeout=4, **simulated(tmp_path, "bare at=3:delay:600000"))
    assert re.search(r"the test app hung in vk\w+, and was ended after 4 s", output)
    assert "It fails without the layer too" in output


def test_a_test_app_that_fails(tmp_path):
    output = doctor(status=1, **simulated(tmp_path, "at=3:device-lost"))
    assert "returned VK_ERROR_DEVICE_LOST. It fails without the layer too" in output


@pytest.mark.parametrize("deed, finding", [("abort()", "crashed in vk"), ("exit(0)", "exit in vk")])
def test_a_layer_that_ends_the_app(tmp_path, deed, finding):
    program = install_copy(tmp_path)
    source = f"#include <stdlib.h>\n__attribute__((constructor)) void start(void) {{ {deed}; }}"
    subprocess.run(["gcc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / LIBRARY], input=source,
                   text=True, check=True)
    output = doctor(program=program, status=1)
    assert finding in output and "It works without the layer" in output


@pytest.mark.parametrize("hiding_path", ["/nonexistent", ""])
def test_a_search_path_that_hides_the_layer(tmp_path, new_loader, hiding_path):
    program = install_copy(tmp_path)
    installed = {"XDG_DATA_HOME": str(tmp_path / "share")}
    assert "PRESENTSCOPE=1" not in doctor(program=program, **installed)

    output = doctor(program=program, status=1, VK_IMPLICIT_LAYER_PATH=hiding_path, **installed)
    assert "VK_IMPLICIT_LAYER_PATH hides the layer from PRESENTSCOPE=1" in output
    remedy = re.search(r"or add (\S+) to it", output)[1]
    doctor(program=program, VK_IMPLICIT_LAYER_PATH=f"{hiding_path}:{remedy}", **installed)

    lone_command = shutil.copy(COMMAND, tmp_path / MANIFESTS)
    assert "VK_IMPLICIT_LAYER_PATH hides the layer." in doctor(
        program=lone_command, status=1, VK_IMPLICIT_LAYER_PATH=hiding_path, **installed)


def test_a_filter_that_keeps_the_layer_out(new_loader):
    output = doctor(status=1, VK_LOADER_LAYERS_DISABLE="~implicit~")
    assert "VK_LOADER_LAYERS_DISABLE is '~implicit~'" in output


@pytest.mark.parametrize("name", ["VK_IMPLICIT_LAYER_PATH", "VK_ADD_IMPLICIT_LAYER_PATH"])
def test_a_search_path_that_the_loader_may_be_too_old_for(name):
    assert "GPU llvmpipe" in doctor(**{name: str(BUILD / MANIFESTS)})


def test_the_layer_is_listed_once_as_the_copy_that_is_used(tmp_path, new_loader):
    """New loaders take the first copy in the search path, and old ones the last."""
    install_copy(tmp_path)
    output = doctor(XDG_DATA_HOME=str(tmp_path / "share"))
    assert re.findall(r"64-bit: (\S+)", output) == [str(tmp_path / LIBRARY)]
    assert f"passes over another copy, {(BUILD / LIBRARY).resolve()}" in output


def test_two_manifests_for_one_library(tmp_path):
    (tmp_path / MANIFESTS).mkdir(parents=True)
    for path in (BUILD / MANIFESTS).iterdir():
        manifest = json.loads(path.read_text())
        manifest["layer"]["library_path"] = str(BUILD / LIBRARY)
        (tmp_path / MANIFESTS / path.name).write_text(json.dumps(manifest))
    assert doctor(XDG_DATA_HOME=str(tmp_path / "share")).count(LIBRARY) == 1


def test_problems_are_named(tmp_path):
    assert "no Vulkan driver" in doctor(status=1, VK_ICD_FILENAMES=str(tmp_path / "none.json"))
    assert "PRESENTSCOPE_DISABLE is set" in doctor(status=1, PRESENTSCOPE_DISABLE="1")
    assert "not a directory" in doctor(status=1, PRESENTSCOPE_DIR=f"{COMMAND}/logs")
    assert "PRESENTSCOPE_FPS=fast is ignored" in doctor(PRESENTSCOPE_FPS="fast")


def test_a_log_directory_with_a_name_of_one_letter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "Logs x/logs" in doctor(PRESENTSCOPE_DIR="x/logs")


def test_a_broken_installation(tmp_path):
    program = install_copy(tmp_path)
    [manifest] = (tmp_path / MANIFESTS).iterdir()
    (tmp_path / LIBRARY).write_text("cut short")
    assert "does not load the layer" in doctor(program=program, status=1)
    (tmp_path / LIBRARY).unlink()
    assert "its library is missing" in doctor(program=program, status=1)
    manifest.write_text("{")
    assert "is damaged" in doctor(program=program, status=1)
    manifest.unlink()
    assert "is not installed" in doctor(program=program, status=1)


def test_the_command_needs_no_graphics_library():
    libraries = subprocess.run(["ldd", COMMAND], capture_output=True, text=True, check=True).stdout
    assert "libc.so" in libraries
    assert not any(name in libraries for name in ("vulkan", "wayland", "xcb"))
