#!/usr/bin/python3
"""Render the HUD's letters at each of its sizes, as the C tables that font.h declares.

Usage: write_fonts.py REGULAR.ttf BOLD.ttf OUTPUT
"""
import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

# Pixels to the em. Each is hinted for its size, so even the smallest is sharp.
SIZES = [9, 11, 13, 15, 18, 21, 24, 27, 30, 36, 45, 54, 72]
PRINTABLE = [chr(code) for code in range(ord(" "), ord("~") + 1)] + ["°"]
NUMERALS = "0123456789.-"
TOP_LEVEL = 15


def render(font: ImageFont.FreeTypeFont, letter: str) -> tuple[list[int], list[int]]:
    """The members of struct ps_glyph after the first, and the coverage of each pixel."""
    left, top, right, bottom = font.getbbox(letter, anchor="ls")
    image = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(image).text((-left, -top), letter, 255, font, anchor="ls")
    levels = [round(value * TOP_LEVEL / 255) for value in image.tobytes()]
    return [left, top, *image.size, round(font.getlength(letter))], levels


def braces(items: list[object]) -> str:
    return "{" + ",".join(map(str, items)) + "}"


def font_table(path: str, size: int, letters: str, coverage: list[int]) -> str:
    font = ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
    glyphs: list[object] = []
    for letter in PRINTABLE:
        metrics, levels = render(font, letter) if letter in letters else ([0] * 5, [])
        glyphs.append(braces([len(coverage), *metrics]))
        coverage += levels
    return braces([size, braces(glyphs)])


def source(regular: str, bold: str) -> str:
    coverage: list[int] = []
    faces: list[object] = [
        braces([font_table(regular, size, "".join(PRINTABLE), coverage),
                font_table(bold, size * 7 // 4, NUMERALS, coverage)]) + "\n"
        for size in SIZES]
    pairs = zip(coverage[::2], [*coverage[1::2], 0])
    return ('#include "hud/font.h"\n'
            f"const struct ps_typeface ps_typefaces[] = {braces(faces)};\n"
            f"const size_t ps_typeface_count = {len(faces)};\n"
            f"const uint8_t ps_glyph_coverage[] = {braces([a | b << 4 for a, b in pairs])};\n")


if __name__ == "__main__":
    Path(sys.argv[3]).write_text(source(sys.argv[1], sys.argv[2]))
