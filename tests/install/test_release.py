"""What a packager meets: one version, and a build that takes the system's libraries."""
import re
import shutil
import subprocess

import pytest

from cli.command import COMMAND
from harness.launch import ROOT
from install.users import add_system_libraries, new_user


def first(pattern, name):
    return re.search(pattern, (ROOT / name).read_text(encoding="utf-8"), re.M)[1]


VERSION = first(r"^  version: '(.*)'", "meson.build")


@pytest.fixture
def user():
    yield from new_user("presentscope-")


@pytest.mark.parametrize("name, pattern", [
    ("CHANGELOG.md", r"^## (\d\S*)"),
    ("debian/changelog", r"^presentscope \((.*)\)"),
    ("packaging/arch/PKGBUILD", r"^pkgver=(.*)"),
    ("packaging/presentscope.spec", r"^Version: *(.*)"),
])
def test_what_must_repeat_the_version_agrees(name, pattern):
    assert first(pattern, name) == VERSION


def test_the_command_has_the_version():
    assert subprocess.check_output([COMMAND, "--version"], text=True) == f"presentscope {VERSION}\n"


@pytest.mark.parametrize("name, wrap, key", [
    ("packaging/arch/PKGBUILD", "cjson", "directory"),
    ("packaging/arch/PKGBUILD", "cjson", "source_url"),
    ("packaging/arch/PKGBUILD", "cjson", "source_hash"),
    ("packaging/arch/PKGBUILD", "libcsv", "revision"),
    ("external/meson.build", "cjson", "directory"),
    ("external/meson.build", "yyjson", "directory"),
    ("external/meson.build", "vulkan-headers", "revision"),
])
def test_what_must_repeat_a_wrap_agrees(name, wrap, key):
    assert first(rf"^{key} = (.*)", f"subprojects/{wrap}.wrap") in (ROOT / name).read_text()


def test_the_systems_libraries_are_enough_and_come_first(user):
    """tests/packaging also builds and runs this."""
    system = add_system_libraries(user)
    checkout = user.clone(has_pinned_sources=False)
    said = user.run("meson", "setup", "offline", "--wrap-mode=nodownload", "-Dtests=false",
                    cwd=checkout, **system)
    assert re.search("Linked in from source *: nothing", said)
    assert f"in {user.home}/system/include" in said

    user.add_headers(checkout)
    said = user.run("meson", "setup", "both", "-Dtests=false", cwd=checkout, **system)
    assert re.search("Linked in from source *: nothing", said)
    assert f"in {user.home}/system/include" in said


def test_the_wraps_alone_are_enough(user):
    """Their folders are as Meson would unpack them. libcsv's files are empty, as none is built."""
    checkout = user.clone(has_pinned_sources=False)
    wraps = checkout / "subprojects"
    for folder in [*ROOT.glob(".deps/cJSON-*"), *ROOT.glob(".deps/yyjson-*")]:
        shutil.copytree(folder, wraps / folder.name)
    shutil.copytree(*ROOT.glob(".deps/vulkan-sdk-*"), wraps / "vulkan-headers")
    (wraps / "vulkan-headers/registry").symlink_to("share/vulkan/registry")
    (wraps / "libcsv").mkdir()
    for name in ("libcsv.c", "COPYING"):
        (wraps / "libcsv" / name).touch()
    for folder in set(wraps.glob("*")) - {*wraps.glob("*.wrap"), wraps / "packagefiles"}:
        shutil.copy(wraps / "packagefiles/files-only/meson.build", folder)
    user.own(wraps)
    said = user.run("meson", "setup", "build", "--wrap-mode=forcefallback", "-Dtests=false",
                    "-Dreport_ranges=enabled", cwd=checkout)
    assert re.search("Linked in from source *: cJSON, libcsv, yyjson", said)


@pytest.mark.parametrize("is_on_path", [False, True])
def test_the_archives_installer_says_if_the_command_will_not_be_found(tmp_path, is_on_path):
    archive, commands = tmp_path / "archive", tmp_path / "prefix/bin"
    for name in ("bin", "lib", "share"):
        (archive / name).mkdir(parents=True)
    shutil.copy(COMMAND, archive / "bin")
    shutil.copy(ROOT / "packaging/install", archive)
    said = subprocess.check_output(
        ["bash", archive / "install", commands.parent], stderr=subprocess.STDOUT, text=True,
        env={"PATH": "/usr/bin:/bin" + f":{commands}" * is_on_path})
    assert (f"add {commands} to your PATH" in said) != is_on_path
