"""The config file, vk_layer_settings.txt and VK_EXT_layer_settings."""
import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from harness.controlling import command, needs_command, simulated, wait_for
from harness.launch import APP, BUILD, environment, sanitizer

CONFIG = """\
# Every app
label = "run #1"  # a comment
Max-Queued=3
PRESENTSCOPE_DURATION = 100
ignore = steam, *launcher*.exe

[vkcube]
gpu = on
[Scripted-*, other]
max_queued = 2
fps = 30"""


def configure(text):
    path = Path(os.environ["XDG_CONFIG_HOME"], "presentscope/presentscope.conf")
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def chosen(result, *keys):
    return [result.log.header["settings"].get(key) for key in keys]


@pytest.mark.parametrize("text", [CONFIG + "\n", "\ufeff" + CONFIG.replace("\n", "\r\n"),
                                  CONFIG.replace("\n", "\r"), CONFIG.replace(" = ", "\xa0=\xa0")],
                         ids=["plain", "from-windows", "cr", "from-a-web-page"])
def test_a_section_overrides_the_top_and_the_environment_wins(run, text):
    configure(text)
    result = run("frames=3", "", {"duration": 200})
    assert chosen(result, "label", "max_queued", "fps", "duration", "gpu") == [
        "run #1", 2, 30, 200, False]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_bad_lines_are_named_and_the_rest_applies(run, end):
    path = configure("fps = fast\nspeed = 1\nmax_queued = 2\nwords\n[other]\ngpu = 7\nignore = a\n"
                     "[scripted-app\nmax_queued = 5\n".replace("\n", end))
    result = run("frames=3", warnings=6)
    assert [line.split(": ")[1] for line in result.messages] == [
        f"{path}:{number}" for number in (1, 2, 4, 6, 7, 8)]
    assert "a rate from 1" in result.messages[0] and chosen(result, "max_queued") == [2]


@pytest.mark.parametrize("text, warnings, words", [
    ("fps = 30".encode("utf-16"), 1, "not text in UTF-8"), (b"#" * (2**20 + 1), 1, "1 MiB"),
    (b"x\n" * 5000, 11, ":11: more is wrong"), (None, 1, "not a regular file"),
], ids=["utf-16", "huge", "all-wrong", "pipe"])
def test_a_file_that_is_no_config_does_no_harm(run, text, warnings, words):
    path = configure(text or "")
    if not text:
        path.unlink()
        os.mkfifo(path)
    assert words in run("frames=3", warnings=warnings).messages[-1]


@pytest.mark.parametrize("section, program, applies", [
    ("Witcher3", "witcher3.exe", True), ("Witcher?", "WITCHER3.EXE", True),
    ("Witcher", "witcher3.exe", False), ("witcher3", "witcher3.sh", False),
    ("Papers, Please", "Papers, Please.exe", True), ("Papers, Please", "Please", True),
    ("vkcube, Warhammer 40,000*, other", "Warhammer 40,000 Gladius, Relics.exe", True),
    ('vkcube, "Papers, Please"', "Papers, Please.exe", True),
    ('"Papers, Please"', "Papers", False),
    ("Game [Demo]", "game [demo].exe", True),
])
def test_a_section_names_a_program_as_people_write_it(run, section, program, applies):
    configure(f"[{section}]\nlabel = mine")
    assert chosen(run("frames=3", argv0=f"/games/{program}"), "label") == [
        "mine" if applies else None]


def test_variables_in_the_folders_name_are_expanded_or_named(tmp_path):
    (tmp_path / "$RECYCLE.BIN").mkdir()
    configure("dir = $HOME/$RECYCLE.BIN/logs\ndir = $HOEM/logs")
    variables = environment(tmp_path, "") | {"HOME": str(tmp_path)}
    del variables["PRESENTSCOPE_DIR"]
    said = subprocess.run([APP, "frames=3"], env=os.environ | variables, cwd=tmp_path, check=True,
                          capture_output=True, text=True, timeout=60).stderr
    [log] = tmp_path.glob("**/logs/*.jsonl")
    assert log.parent == tmp_path / "$RECYCLE.BIN/logs"
    assert ":2: ignoring dir=$HOEM/logs: it takes a directory's path, in which each $VAR" in said


def test_a_misspelt_variable_is_named(run):
    assert run("frames=3", "", {"max_qeued": 1, "ignore": "other"}, warnings=1).messages == [
        "presentscope: the environment: ignoring PRESENTSCOPE_MAX_QEUED, which is not a setting"]


def replace(path, text):
    """As editors do that never leave half a file."""
    path.with_suffix(".new").write_text(text)
    path.with_suffix(".new").replace(path)


@needs_command
@pytest.mark.parametrize("is_link", [False, True], ids=["file", "link"])
def test_a_saved_file_takes_effect_in_the_running_app(tmp_path, is_link):
    def await_status(**wanted):
        wait_for(lambda: wanted.items() <= app.status().items())

    path = configure("fps = 100\n")
    if is_link:
        path.replace(tmp_path / "dotfile")
        path.symlink_to(tmp_path / "dotfile")
    path = path.resolve()
    with simulated(tmp_path / "run") as app:
        path.write_text("fps = 100\n[scripted-app]\nfps = 50\n[other]\nfps = 20\n")
        await_status(fps=50)
        app.await_lines(3)
        app.ctl("set", "fps", "40")
        replace(path, "fps = 50\nmax_queued = 2\n")
        await_status(fps=40, max_queued=2)
        path.unlink()
        replace(path, "hud = full\n")
        await_status(fps=0, max_queued=0, hud="full")
        log = app.log_of("stop")
        assert not app.messages()
    assert [line["value"] for line in log.of("setting", name="fps")] == [50, 40, 0]
    assert 20_000_000 in [line.get("period_ns") for line in log.of("pacing")]


@needs_command
def test_a_saved_change_that_cannot_take_effect_is_named(tmp_path):
    path = configure("")
    path.unlink()
    with simulated(tmp_path, settings={"fps": 100}) as app:
        configure("dir = ~/logs\nfps = 50\nspeed = 1\n[scripted-app]\nmax_queued = 3")
        wait_for(lambda: app.status()["max_queued"] == 3)
        assert app.status()["fps"] == 100
        assert [line.split(str(path))[1] for line in app.messages()] == [
            ":3: ignoring speed, which is not a setting",
            ": the new dir is not in force: it cannot change while the app runs",
            ": the new fps is not in force: a flag, a variable or a layer setting overrides it"]


@needs_command
def test_the_file_is_read_only_when_it_is_saved(tmp_path):
    path = tmp_path / "config"  # Not the usual one, which `ctl` reads too.
    path.write_text("fps = 100")
    with simulated(tmp_path, settings={"config": path}) as app:
        assert app.status()["fps"] == 100
        # Even with relatime, a read renews a time of access that is this old.
        os.utime(path, ns=(0, time.time_ns()))
        path.with_name("notes.txt").write_text("another file")
        app.await_lines(120)
        assert path.stat().st_atime_ns == 0
    path.read_text()
    if path.stat().st_atime_ns == 0:
        pytest.skip("this file system keeps no times of access")


def test_another_file_or_none(run, tmp_path):
    configure("fps = 20")
    (tmp_path / "other").write_text("fps = 30")
    assert chosen(run("frames=3", "", {"config": tmp_path / "other"}), "fps") == [30]
    assert chosen(run("frames=3", "", {"config": "none"}), "fps") == [0]
    assert run("frames=3", "", {"config": "/gone"}, warnings=1).messages == [
        "presentscope: /gone: there is no such file"]


def test_a_program_on_the_list_is_left_alone(run):
    configure(CONFIG + "\nbad line")
    name = "C:\\Games\\EpicLauncher64.EXE"
    left = run("frames=3 inspect", argv0=name, accounted=False)
    assert not left.logs
    assert left.app.of("function") == run("frames=3 inspect", layer=False).app.of("function") != []
    assert run("frames=3", "", {"ignore": ""}, argv0=name, warnings=1).log.frames


@needs_command
@pytest.mark.skipif(sanitizer() == "tsan", reason="`run` picks a layer that was built without it")
def test_the_command_follows_the_files_folder_and_choices(tmp_path):
    configure(f"dir = {tmp_path}/all\n[scripted-app]\ndir = {tmp_path}/own\nstalls = 0\nbad")
    variables = environment(tmp_path, "hz=1000", virtual=False)
    del variables["PRESENTSCOPE_DIR"]
    preload = variables.pop("LD_PRELOAD")
    done = command("run", "--", "env", f"LD_PRELOAD={preload}", APP, "frames=3",
                   env=os.environ | variables)
    [log] = tmp_path.glob("own/*.jsonl")
    assert str(log) in done.stdout and '"stalls":false' in log.read_text()
    assert f"{tmp_path}/all" in command("summary", status=2).stderr


def test_the_apps_own_settings_lie_between_the_two_files(run, tmp_path, monkeypatch):
    configure("fps = 20\nmax_queued = 4\nmax_log = 7")
    (tmp_path / "vk_layer_settings.txt").write_text(
        "khronos_validation.fps = 1\npresentscope_timing.max_queued = 1 # why not\n")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    result = run("frames=3 layer_settings", env={"VK_LAYER_SETTINGS_PATH": str(tmp_path)},
                 warnings=1)
    assert "VK_EXT_layer_settings: ignoring delay" in result.messages[0]
    assert chosen(result, "label", "fps", "duration", "max_queued", "stalls", "gpu", "max_log") == [
        "from the app", 59.94, 500, 1, True, False, 7]


def test_a_file_with_every_default_as_vkconfig_writes_it(run, tmp_path, monkeypatch):
    [manifest] = BUILD.glob("share/vulkan/implicit_layer.d/*.json")
    values = {}
    for setting in json.loads(manifest.read_text())["layer"]["features"]["settings"]:
        value = setting["default"]
        values[setting["key"]] = (f"{value:.6f}" if setting["type"] == "FLOAT" else
                                  str(value).lower())
    path = tmp_path / "vulkan/settings.d/vk_layer_settings.txt"
    path.parent.mkdir(parents=True)
    path.write_text("".join(f"presentscope_timing.{key} = {value}\n" for key, value in
                            (values | {"save_over": "5000.000000"}).items()))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert chosen(run("frames=3"), "save_over", "keep") == [5000, 30]
