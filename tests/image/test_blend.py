"""The see-through background's values in each pixel format, as lavapipe computes them."""
import os
import struct
import subprocess

import pytest

from bench import stack
from harness import BUILD
from harness.launch import LAVAPIPE

from .reading import BACKGROUND, SCENE_SHARE
from .screens import validation

SRGB, SCRGB, HDR10 = 0, 1000104002, 1000104008
# From the specification's tables: the VkFormat, and the first bit and width of red, green and blue.
LAYOUTS = {
    "R5G6B5": (4, [(11, 5), (5, 6), (0, 5)]),
    "B5G6R5": (5, [(0, 5), (5, 6), (11, 5)]),
    "A1R5G5B5": (8, [(10, 5), (5, 5), (0, 5)]),
    "R8G8B8A8": (37, [(0, 8), (8, 8), (16, 8)]),
    "B8G8R8A8": (44, [(16, 8), (8, 8), (0, 8)]),
    "A2R10G10B10": (58, [(20, 10), (10, 10), (0, 10)]),
    "A2B10G10R10": (64, [(0, 10), (10, 10), (20, 10)]),
    "R16G16B16A16": (91, [(0, 16), (16, 16), (32, 16)]),
}
HALF_FLOATS = 97
DARKEST = [value / 255 for value in BACKGROUND]
BRIGHTEST = [value + SCENE_SHARE * (1 - value) for value in DARKEST]


def overlay(folder, name, space, scene, validate=False):
    """The bytes of the background's pixel and of the ink's."""
    checker, checks = validation() if validate else ({}, {})
    variables = stack.environment(folder, [checker][:validate]) | checks
    output = subprocess.run(
        [BUILD / "tests/image/overlay-probe", *map(str, (name, space, *scene))], text=True,
        env=os.environ | variables | {"VK_ICD_FILENAMES": str(LAVAPIPE)}, timeout=60, check=True,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
    assert len(output.split()) == 3, output
    before, ink, after = map(bytes.fromhex, output.split())
    assert before == after
    return before, ink


def values(pixel, layout):
    number = int.from_bytes(pixel, "little")
    return [(number >> first) % 2 ** width / (2 ** width - 1) for first, width in layout]


def nits(value):
    return ((value + 0.055) / 1.055) ** 2.4 * 203


@pytest.mark.parametrize("name", LAYOUTS)
def test_scene_shows_through_the_background_and_not_the_ink(tmp_path, name):
    number, layout = LAYOUTS[name]
    scene = [1, 0.5, 0]
    background, ink = overlay(tmp_path, number, SRGB, scene, validate=name == "R5G6B5")
    wanted = [dark + share * (bright - dark)
              for dark, bright, share in zip(DARKEST, BRIGHTEST, scene)]
    assert values(background, layout) == pytest.approx(wanted, abs=0.7 / 2 ** layout[0][1] + 1e-5)
    assert values(ink, layout) == [1, 1, 1]


@pytest.mark.parametrize("scene, shares", [
    ([125, 203 / 160, -3], [1, 0.5, 0]), (["inf", "nan", 0], [1, 0, 0])])
def test_scrgb_of_any_value_stays_behind_the_text(tmp_path, scene, shares):
    background, ink = overlay(tmp_path, HALF_FLOATS, SCRGB, scene)
    wanted = [(nits(dark) + share * (nits(bright) - nits(dark))) / 80
              for dark, bright, share in zip(DARKEST, BRIGHTEST, shares)]
    assert struct.unpack("4e", background) == pytest.approx([*wanted, 1], rel=2e-3)
    assert struct.unpack("4e", ink) == pytest.approx([203 / 80] * 3 + [1], rel=1e-3)


def test_hdr10_at_its_brightest_stays_behind_the_text(tmp_path):
    """The allowance is for the change of primaries, which moves a near grey only a little."""
    def pq(light):
        power = (light / 10000) ** 0.1593017578125
        return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375

    number, layout = LAYOUTS["A2B10G10R10"]
    background, ink = overlay(tmp_path, number, HDR10, [1, 1, 1])
    wanted = [pq(nits(value)) for value in BRIGHTEST]
    assert values(background, layout) == pytest.approx(wanted, abs=0.003)
    assert values(ink, layout) == pytest.approx([pq(203)] * 3, abs=0.001)
