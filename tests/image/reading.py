"""Finds the HUD in a picture, and reads it by comparing it with text that Pillow renders."""
import functools
from typing import Optional

from PIL import Image, ImageChops, ImageDraw, ImageFont

Colour = tuple[int, int, int]

BACKGROUND = (16, 18, 24)
SCENE_SHARE = 0.3
# What the test apps clear their pictures to. The last is vkcube's in an sRGB format.
SCENES = [0, 51, 124]
WHITE, GREY = (255, 255, 255), (176, 184, 196)
GREEN, AMBER, RED = (72, 200, 160), (255, 176, 48), (255, 80, 80)


def veiled(scene: int) -> Colour:
    """The background over this grey."""
    red, green, blue = (round(value + SCENE_SHARE * scene * (1 - value / 255))
                        for value in BACKGROUND)
    return red, green, blue


def matching(picture: Image.Image, colour: Colour, tolerance: int = 0) -> Image.Image:
    """A mask of the pixels that have this colour."""
    bands = [band.point(lambda value: 255 * (abs(value - wanted) <= tolerance))
             for band, wanted in zip(picture.split(), colour)]
    return functools.reduce(ImageChops.darker, bands)


def count(picture: Image.Image, colour: Colour, tolerance: int = 0) -> int:
    return int(matching(picture, colour, tolerance).histogram()[255])


def panel_box(picture: Image.Image) -> Optional[tuple[int, int, int, int]]:
    """It goes by the background's colours, which the app must not use."""
    masks = (matching(picture, veiled(scene)) for scene in SCENES)
    return functools.reduce(ImageChops.lighter, masks).getbbox()


@functools.cache
def lettering(text: str, em: int, is_bold: bool) -> Image.Image:
    font = ImageFont.truetype("DejaVuSans-Bold.ttf" if is_bold else "DejaVuSans.ttf",
                              em * 7 // 4 if is_bold else em, layout_engine=ImageFont.Layout.BASIC)
    mask, x = Image.new("L", (2 * em * (len(text) + 1), 3 * em)), em
    for letter in text:
        ImageDraw.Draw(mask).text((x, 2 * em), letter, 255, font, anchor="ls")
        x += round(font.getlength(letter))
    mask = mask.point(lambda value: 255 * (value >= 128))
    return mask.crop(mask.getbbox())


def says(picture: Image.Image, text: str, ink: Colour = WHITE, em: int = 13,
         is_bold: bool = False) -> bool:
    """Whether the text is there in this ink, pixel for pixel but for where letters touch."""
    band = ink.index(max(ink))
    halfway = (ink[band] + BACKGROUND[band]) / 2
    mask = picture.getchannel(band).point(lambda value: 255 * (value > halfway))
    wanted = lettering(text, em, is_bold)
    pixels = mask.tobytes()

    for row in range(wanted.height // 3, wanted.height // 3 + 3):
        needle = wanted.crop((0, row, wanted.width, row + 1)).tobytes()
        at = pixels.find(needle)
        while at >= 0:
            x, y = at % mask.width, at // mask.width - row
            seen = mask.crop((x, y, x + wanted.width, y + wanted.height))
            if ImageChops.difference(seen, wanted).histogram()[255] <= 1:
                return True
            at = pixels.find(needle, at + 1)
    return False
