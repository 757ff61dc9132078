import pytest

from harness.launch import validation_prefix


@pytest.fixture(params=["system-loader", "new-loader"])
def loader(request, tmp_path_factory):
    """Variables that choose a Vulkan loader."""
    if request.param == "system-loader":
        return {}
    folder = tmp_path_factory.mktemp("loader")
    (folder / "libvulkan.so.1").symlink_to(validation_prefix() / "lib/libvulkan.so.1")
    return {"LD_LIBRARY_PATH": str(folder)}
