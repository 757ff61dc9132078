"""Where the HUD stands, how large it is and which rows it has, over vkcube on Weston."""
import pytest
from PIL import Image

from bench import stack
from harness import APP
from harness.logs import Lines, parse_lines
from real.programs import run

from .reading import BACKGROUND, GREY, count, panel_box, says, veiled
from .screens import cube, disguise, weston

SIZE = (400, 320)
FULL = {"PRESENTSCOPE_HUD": "full"}
TRANSFER_SRC, TRANSFER_DST, COLOR_ATTACHMENT = 1, 2, 16


@pytest.fixture(scope="module")
def screen():
    with weston(*SIZE) as started:
        yield started


def test_chosen_rows_turn_their_sensors_on(screen, tmp_path):
    rows = "cpu_percent, GPU-time-ms,temperature,displayed_fps,app_ram_mib"
    with cube(screen, tmp_path, SIZE, FULL | {"PRESENTSCOPE_HUD_ROWS": rows}) as app:
        picture = app.await_picture(
            lambda seen: says(seen, "CPU load", GREY) and not says(seen, "no data", GREY))
    assert all(says(picture, label, GREY) for label in ("GPU time", "fps displayed"))
    assert says(picture, "MiB") or says(picture, "GiB")
    assert not says(picture, "Present to screen", GREY)
    [complaint] = app.complaints()
    assert "'temperature' in PRESENTSCOPE_HUD_ROWS" in complaint


def test_position_and_scale(screen, tmp_path):
    variables = {"PRESENTSCOPE_HUD": "compact", "PRESENTSCOPE_HUD_POSITION": "bottom-right",
                 "PRESENTSCOPE_HUD_SCALE": "1.4"}
    with cube(screen, tmp_path, SIZE, variables) as app:
        picture = app.await_picture(lambda seen: says(seen, "Present to screen", GREY, 18))
    left, top, right, bottom = panel_box(picture)
    assert picture.getpixel((left, top)) == BACKGROUND  # opaque, on a software renderer
    assert (right - left, right, bottom) == (18 * 18, 400 - 18, 320 - 18)


def test_one_window_of_three_has_it(tmp_path):
    output = run([APP, "grow=64", "frames=60", "windows=3", "cpu=8"],
                 stack.simulated(tmp_path, [stack.presentscope(), disguise()], "gpu=real hz=500")
                 | FULL | {"XDG_RUNTIME_DIR": str(tmp_path), "PRESENTSCOPE_HOTKEYS": "0"})
    [log] = tmp_path.glob("*.jsonl")
    first, _, _ = Lines(parse_lines(log.read_text())).of("swapchain")
    written = {line["image"] for line in Lines(parse_lines(output)).of("copy")}
    assert 0 < len(written) <= first["image_count"]


@pytest.mark.parametrize("transform, undo", [
    (0x02, Image.Transpose.ROTATE_90), (0x08, Image.Transpose.ROTATE_270)], ids=["90", "270"])
def test_turned_panel_under_validation(screen, tmp_path, transform, undo):
    """Vulkan's turns are clockwise, and Pillow's are not."""
    variables = FULL | {"DISGUISE_TRANSFORM": transform, "PRESENTSCOPE_HUD_POSITION": "top-right"}
    with cube(screen, tmp_path, SIZE, variables, [disguise()], validate=True) as app:
        picture = app.await_picture(lambda seen: says(seen.transpose(undo), "fps displayed", GREY))
    assert panel_box(picture.transpose(undo))[1:3] == (13, 320 - 13)
    assert not app.complaints()


@pytest.mark.parametrize("allowed, background", [
    (0xff, veiled(51)), (COLOR_ATTACHMENT | TRANSFER_DST, BACKGROUND)], ids=["read", "unread"])
def test_background_needs_only_copies_and_is_opaque_without(screen, tmp_path, allowed, background):
    with cube(screen, tmp_path, SIZE, FULL | {"DISGUISE_USAGE": allowed}, [disguise()]) as app:
        picture = app.await_picture(lambda seen: says(seen, "Time on screen", GREY))
    usage = allowed & (COLOR_ATTACHMENT | TRANSFER_SRC | TRANSFER_DST)
    assert f'{{"type":"usage","mask":{usage}}}' in app.output().splitlines()
    assert picture.getpixel((14, 14)) == background and count(picture, background) > 5000
    assert not app.complaints()
