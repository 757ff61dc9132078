"""Puts a library above or beneath the layer, as an implicit layer like it."""
import json
from pathlib import Path

from .launch import BUILD

FRAME_GENERATOR = BUILD / "tests/neighbours/liblsfg-vk-layer.so"
GAMESCOPE = BUILD / "tests/neighbours/libVkLayer_FROG_gamescope_wsi_stand_in.so"


def place(folder: Path, **sides: Path) -> dict[str, str]:
    """Takes `above` or `beneath`, and returns the variable by whose order the loader goes."""
    for side, library in sides.items():
        manifest = folder / side / "vulkan/implicit_layer.d/neighbour.json"
        manifest.parent.mkdir(parents=True, exist_ok=True)
        manifest.write_text(json.dumps({"file_format_version": "1.1.0", "layer": {
            "name": f"VK_LAYER_PRESENTSCOPE_{side}", "type": "GLOBAL", "description": "A neighbour",
            "library_path": str(library), "api_version": "1.3.0", "implementation_version": "1",
            "disable_environment": {"NO_NEIGHBOUR": "1"}}}))
    return {"XDG_DATA_DIRS": f"{folder / 'above'}:{BUILD / 'share'}:{folder / 'beneath'}"}
