"""Turn the letters that tools/render_letters rendered into the C tables that font.h declares.

Usage: write_fonts.py LETTERS.json.gz OUTPUT
"""
import gzip
import json
import sys
from pathlib import Path
from typing import Any, Iterable

NO_GLYPH: dict[str, Any] = {"metrics": [0] * 5, "coverage": ""}


def braces(items: Iterable[object]) -> str:
    return "{" + ",".join(map(str, items)) + "}"


def font_table(font: dict[str, Any], coverage: list[int]) -> str:
    glyphs = []
    for glyph in (glyph or NO_GLYPH for glyph in font["glyphs"]):
        glyphs.append(braces([len(coverage), *glyph["metrics"]]))
        coverage += [int(digit, 16) for digit in glyph["coverage"]]
    return braces([font["em"], braces(glyphs)])


def source(typefaces: list[list[dict[str, Any]]]) -> str:
    coverage: list[int] = []
    faces = [braces(font_table(font, coverage) for font in fonts) + "\n" for fonts in typefaces]
    pairs = zip(coverage[::2], [*coverage[1::2], 0])
    return ('#include "hud/font.h"\n'
            f"const struct ps_typeface ps_typefaces[] = {braces(faces)};\n"
            f"const size_t ps_typeface_count = {len(faces)};\n"
            f"const uint8_t ps_glyph_coverage[] = {braces(a | b << 4 for a, b in pairs)};\n")


if __name__ == "__main__":
    with gzip.open(sys.argv[1]) as letters:
        Path(sys.argv[2]).write_text(source(json.load(letters)))
