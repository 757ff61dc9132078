"""The check that keeps the folders in layers."""
import subprocess
from pathlib import Path

import pytest

CHECK = Path(__file__).resolve().parents[2] / "tools/check_includes.py"


@pytest.mark.parametrize("path, include, complaint", [
    ("layer/log/a.c", '"core/frame.h"', ""),
    ("layer/driver/a.c", "<vulkan/vulkan_core.h>", ""),
    ("layer/core/a.h", '"log/log.h"', "lies above it"),
    ("layer/runtime/a.c", "<vulkan/vulkan_core.h>", "must not know Vulkan"),
    ("layer/loose.c", "<stdio.h>", "no folder"),
    ("tools/presentscope/log/import/a.c", '"judging/runs.h"', "lies above it"),
    ("tools/presentscope/run/a.c", '"../../../layer/base/say.h"', "from the top"),
])
def test_includes_point_one_way(tmp_path, path, include, complaint):
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text(f"#include {include}\n")
    result = subprocess.run([CHECK, tmp_path], capture_output=True, text=True, timeout=30)
    assert result.returncode == bool(complaint) and complaint in result.stderr
