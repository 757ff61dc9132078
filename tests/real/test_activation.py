"""The built manifest and library, as real loaders see them."""
import re

import pytest

from harness import BUILD
from real.programs import MAILBOX, WESTON, only_log, run, vkcube

NAME = "VK_LAYER_PRESENTSCOPE_timing"
LIBRARY = BUILD / "layer/libVkLayer_presentscope.so"


def launch(command, folder, variables):
    found = {"XDG_DATA_DIRS": str(BUILD / "share"), "XDG_DATA_HOME": str(folder)}
    return run([*WESTON, *command], {**found, "PRESENTSCOPE_DIR": str(folder), **variables})


@pytest.mark.parametrize("variables", [
    {"VK_INSTANCE_LAYERS": NAME},
    {"PRESENTSCOPE": "1"},
    {"VK_INSTANCE_LAYERS": NAME, "PRESENTSCOPE": "1"},
], ids="+".join)
def test_turned_on(tmp_path, loader, variables):
    output = launch(vkcube(10, MAILBOX), tmp_path, loader | variables)
    assert len(only_log(tmp_path).frames) == 10
    assert "presentscope" not in output.lower()


@pytest.mark.parametrize("variables", [
    {},
    {"PRESENTSCOPE": "0"},
    {"PRESENTSCOPE": "1", "PRESENTSCOPE_DISABLE": "1"},
], ids=["unasked", "zero", "disabled"])
def test_not_even_loaded(tmp_path, loader, variables):
    output = launch(vkcube(3, MAILBOX), tmp_path, loader | variables | {"LD_DEBUG": "files"})
    assert "libvulkan_lvp" in output
    assert LIBRARY.name not in output
    assert not list(tmp_path.iterdir())


def test_disable_wins_over_the_layer_list(tmp_path, loader):
    variables = {"VK_INSTANCE_LAYERS": NAME, "PRESENTSCOPE_DISABLE": "1"}
    launch(vkcube(3, MAILBOX), tmp_path, loader | variables)
    assert not list(tmp_path.iterdir())


def test_listed_as_a_tool_and_no_log_without_a_present(tmp_path, loader):
    output = launch(["vulkaninfo", "--show-tool-props"], tmp_path, loader | {"PRESENTSCOPE": "1"})
    tools = output.partition("Tooling Info")[2]
    assert len(re.findall(rf"layer\s+= {NAME}\n", tools)) == 1
    assert "TOOL_PURPOSE_PROFILING" in tools
    assert not list(tmp_path.iterdir())


def test_exports_only_the_negotiation_function():
    symbols = run(["nm", "--dynamic", "--defined-only", "--format=just-symbols", LIBRARY], {})
    assert symbols.split() == ["vkNegotiateLoaderLayerInterfaceVersion"]


def test_needs_only_the_c_library():
    needed = re.findall(r"\(NEEDED\).*\[(\w+)", run(["readelf", "--dynamic", LIBRARY], {}))
    assert "libc" in needed
    assert set(needed) <= {"libc", "libm", "libdl", "libpthread", "ld"}
