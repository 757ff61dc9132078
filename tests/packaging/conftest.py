"""The archive, and a Debian 11 system to run it on. `tools/test packaging` runs this folder."""
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from harness.launch import ROOT


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """Unpacked, far from where it was built."""
    built = subprocess.run([ROOT / "tools/archive"], stdout=subprocess.PIPE, text=True, check=True)
    folder = tmp_path_factory.mktemp("archive") / "my downloads"
    folder.mkdir()
    subprocess.run(["tar", "-xf", built.stdout.strip(), "-C", folder], check=True)
    [tree] = folder.iterdir()
    return tree


def add_driver(usr, tuple_name, word_size):
    library = f"lib/{tuple_name}/libold_lavapipe.so"
    subprocess.run(["gcc", word_size, "-shared", "-fPIC", "-nostdlib", "-D_GNU_SOURCE",
                    Path(__file__).with_name("old_lavapipe.c"), "-o", usr / library,
                    "-Wl,--no-as-needed", f"-L{usr}/lib/{tuple_name}", "-lvulkan_lvp"], check=True)
    (usr / f"share/vulkan/icd.d/{tuple_name}.json").write_text(json.dumps({
        "file_format_version": "1.0.0",
        "ICD": {"api_version": "1.1.0", "library_path": f"/usr/{library}"}}))


@pytest.fixture(scope="session")
def debian_11(tmp_path_factory):
    """A merged /usr with glibc 2.31, lavapipe, vkcube and vkcube32, and no compiler or cJSON."""
    usr: Path = tmp_path_factory.mktemp("debian11") / "files"
    for architecture in ("i386", "amd64"):
        unpacked = ROOT / ".deps" / f"debian11-{architecture}"
        subprocess.run(["cp", "-a", "--remove-destination", f"{unpacked}/usr/.", usr], check=True)
        for name in ("bin", "sbin", "lib", "lib64", "etc"):
            if (unpacked / name).is_dir():
                subprocess.run(["cp", "-a", "--remove-destination", unpacked / name, usr],
                               check=True)
        if architecture == "i386":
            (usr / "bin/vkcube").rename(usr / "bin/vkcube32")
    for path in [*usr.glob("share/vulkan/icd.d/*"), *usr.glob("lib/*/libvulkan_[ir]*")]:
        path.unlink()
    add_driver(usr, "x86_64-linux-gnu", "-m64")
    add_driver(usr, "i386-linux-gnu", "-m32")
    shutil.rmtree(usr / "share/doc")
    (usr / "bin/sh").symlink_to("bash")
    assert not list(usr.glob("**/*cjson*"))
    assert len(list(usr.glob("lib/*/libc-2.31.so"))) == 2
    yield usr
    shutil.rmtree(usr)
