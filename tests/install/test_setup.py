"""tools/setup's pinned sources on a machine without micromamba. Local repositories play GitHub."""
import re
import shutil
import subprocess

import pytest

from harness.launch import ROOT
from install.users import GIT
from real import programs

[RELEASE] = re.findall("revision = (.*)", (ROOT / "subprojects/vulkan-headers.wrap").read_text())


@pytest.fixture
def checkout(tmp_path):
    if not (ROOT / ".deps" / RELEASE).is_dir() or shutil.which("micromamba", path="/usr/bin:/bin"):
        pytest.skip("needs the pinned headers in .deps, and a PATH without micromamba")
    copy = tmp_path / "my checkout"
    for name in ("tools", "subprojects"):
        shutil.copytree(ROOT / name, copy / name)
    (copy / ".deps").mkdir()
    for folder in [*ROOT.glob(".deps/cJSON-*"), *ROOT.glob(".deps/yyjson-*")]:
        (copy / ".deps" / folder.name).symlink_to(folder)
    return copy


def publish_headers(folder, added_to_core=""):
    """In the layout of Khronos' repository."""
    repository = folder / "KhronosGroup/Vulkan-Headers.git"
    shutil.copytree(ROOT / ".deps" / RELEASE / "include", repository / "include")
    shutil.copytree(ROOT / ".deps" / RELEASE / "share/vulkan/registry", repository / "registry")
    with open(repository / "include/vulkan/vulkan_core.h", "a") as header:
        header.write(added_to_core)
    for step in (["init"], ["add", "."], ["commit", "-m", "Release"], ["tag", RELEASE]):
        programs.run([*GIT, *step], {}, cwd=repository)
    return repository


def run_setup(checkout, *arguments):
    variables = {"PATH": "/usr/bin:/bin", "GIT_CONFIG_COUNT": "1", "GIT_ALLOW_PROTOCOL": "file",
                 "GIT_CONFIG_KEY_0": f"url.{checkout.parent.as_uri()}/.insteadOf",
                 "GIT_CONFIG_VALUE_0": "https://github.com/"}
    return subprocess.run([checkout / "tools/setup", *arguments], env=variables, text=True,
                          capture_output=True, timeout=150, check=False)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


def test_the_headers_come_from_the_pinned_tag_once(checkout):
    repository = publish_headers(checkout.parent)
    done = run_setup(checkout)
    assert done.returncode == 0, done.stderr
    assert contents(checkout / ".deps" / RELEASE) == contents(ROOT / ".deps" / RELEASE)

    shutil.rmtree(repository)
    again = run_setup(checkout)
    assert (again.returncode, again.stderr) == (0, "")


def test_headers_that_were_changed_are_refused(checkout):
    publish_headers(checkout.parent, "#define CHANGED\n")
    done = run_setup(checkout)
    assert done.returncode == 2 and "checksum" in done.stderr
    assert not list(checkout.glob(".deps/vulkan*"))


def test_without_the_pinned_headers_nothing_else_is_taken(checkout):
    done = run_setup(checkout)
    assert done.returncode == 2 and "cannot be reached" in done.stderr
    assert not list(checkout.glob(".deps/vulkan*"))


def test_it_first_says_what_it_will_install(checkout):
    publish_headers(checkout.parent)
    listed = run_setup(checkout, "--list")
    assert listed.returncode == 0 and f"into .deps/{RELEASE}: Vulkan's headers" in listed.stderr
    assert not list(checkout.glob(".deps/vulkan*"))
    assert run_setup(checkout).stderr.startswith(listed.stderr)
