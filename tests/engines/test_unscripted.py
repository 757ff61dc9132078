"""Programs that cannot be scripted."""
import pytest

from . import rig


@pytest.mark.parametrize("name", ["GTK", "MPV", "RETROARCH", "SUPERTUXKART"])
def test_it_runs_under_the_layer(request, tmp_path, name):
    on = request.getfixturevalue("wide_weston" if name == "GTK" else "weston")
    with rig.launch(on, tmp_path, getattr(rig, name)) as program:
        program.wait_for_frames(20)
        program.stop()
    assert rig.summarize(program.log.path)["frames"]
