"""Under real DXVK, a hitch names the game's shaders as DXVK's own dumps do."""
import pytest

from cli.command import window

SWITCHES = "api=9 frames=150 work=1 rest=8 hitch_at=100 hitch_shaders=12"


def play(request, tmp_path, name, config):
    dumps = tmp_path / "dumps"
    dumps.mkdir()
    played = request.getfixturevalue(name).play(
        tmp_path, SWITCHES, {"system": 1, "stalls": 1},
        env={"DXVK_SHADER_DUMP_PATH": str(dumps), "DXVK_CONFIG": config})
    return played.log, {path.name.removesuffix(".spv") for path in dumps.glob("*.spv")}


@pytest.mark.parametrize("name", ["wine", "new_wine"])
def test_a_hitch_names_its_shaders(request, tmp_path, name):
    log, dumped = play(request, tmp_path, name, "dxvk.enableGraphicsPipelineLibrary = False")
    hitch = max(window(log.path)["hitches"]["list"], key=lambda each: each["duration_ms"])
    assert len(dumped & set(hitch["pipelines"])) >= 6, (hitch, dumped)


@pytest.mark.parametrize("name", ["wine", "new_wine"])
def test_a_linked_pipeline_has_its_libraries_names(request, tmp_path, name):
    log, dumped = play(request, tmp_path, name, "dxvk.enableGraphicsPipelineLibrary = True")
    lines = [line["shaders"] for line in log.of("compile") if dumped & set(line["shaders"])]
    assert {len(shaders) for shaders in lines} == {1, 2}, (log.of("compile"), dumped)
