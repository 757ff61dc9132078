"""The config file, vk_layer_settings.txt and VK_EXT_layer_settings."""
import json
import os
from pathlib import Path

import pytest

from harness.controlling import command, needs_command
from harness.launch import APP, BUILD, environment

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


@pytest.mark.parametrize("text", [CONFIG + "\n", "\ufeff" + CONFIG.replace("\n", "\r\n")],
                         ids=["plain", "from-windows"])
def test_a_section_overrides_the_top_and_the_environment_wins(run, text):
    configure(text)
    result = run("frames=3", "", {"duration": 200})
    assert chosen(result, "label", "max_queued", "fps", "duration", "gpu") == [
        "run #1", 2, 30, 200, False]


def test_bad_lines_are_named_and_the_rest_applies(run):
    path = configure("fps = fast\nspeed = 1\nmax_queued = 2\nwords\n[other]\ngpu = 7\nignore = a\n"
                     "[scripted-app\nmax_queued = 5\n")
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
