"""The layer adds to the usage of a swapchain's images, and a valid app stays valid."""
import itertools
import subprocess

import pytest

from bench import stack
from harness.launch import LAVAPIPE
from input.rig import TOOLS, desktop

from .screens import validation


@pytest.fixture(scope="module")
def play(tmp_path_factory):
    def with_usage(usage, settings, validate=True):
        """Returns what the layer and validation said."""
        checker, checks = validation() if validate else ({}, {})
        variables = stack.environment(tmp_path_factory.mktemp("play"),
                                      [stack.presentscope(), *[checker][:validate]])
        variables |= checks | x11.variables | settings | {"VK_ICD_FILENAMES": str(LAVAPIPE)}
        with subprocess.Popen([TOOLS / "answering-app", "window=x11", f"usage={usage}"], text=True,
                              env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT) as app:
            said = list(itertools.takewhile(lambda line: '"reached"' not in line, app.stdout))
            said += app.communicate("recreate\n", timeout=60)[0].splitlines()
        assert app.returncode == 0
        return [line for line in said if not line.startswith("{")]

    with desktop("x11") as x11:
        yield with_usage


@pytest.mark.parametrize("settings", [
    {"PRESENTSCOPE_CONTROL": "1"}, {"PRESENTSCOPE_HUD": "full", "PRESENTSCOPE_WATCH": "center"}],
    ids=["control", "hud"])
@pytest.mark.parametrize("usage", ["imageless", "alias"])
def test_an_app_that_names_the_usage_again(play, usage, settings):
    assert not play(usage, settings)


def test_nothing_is_copied_to_images_whose_real_usage_forbids_it(play):
    """Neither this driver nor this validation layer knows the structure."""
    [said] = play("flags2", {"PRESENTSCOPE_HUD": "full"}, validate=False)
    assert "cannot show the HUD: the app's VkImageUsageFlags2CreateInfoKHR" in said
