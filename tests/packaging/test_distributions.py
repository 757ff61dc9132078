"""Each distribution's recipe, run by Debian's copy of its tool, with nothing from tools/setup.

The libraries are a stand-in for the distribution's, and the names of its packages are not checked.
"""
import re
import shutil

import pytest

from harness.launch import ROOT
from install.users import CUBE, add_system_libraries, check_contents, new_user

pytestmark = pytest.mark.timeout(900)
# Fedora's come with its Meson package.
RPM_MACROS = """\
%_topdir %{getenv:HOME}/rpmbuild
%meson meson setup build --prefix=%{_prefix} --libdir=%{_libdir} --buildtype=plain \
--wrap-mode=nodownload --auto-features=enabled
%meson_build meson compile -C build
%meson_install meson install -C build --no-rebuild --destdir=%{buildroot}
"""


@pytest.fixture
def user():
    """The tools cannot build under a path with a space."""
    yield from new_user("presentscope-")


def needed(user, path):
    return set(re.findall(r"\(NEEDED\).*\[(\w+)", user.run("readelf", "--dynamic", path)))


def check_unpacked(user, system):
    usr = user.home / "root/usr"
    check_contents(usr)
    [layer] = usr.glob("lib*/**/libVkLayer_presentscope.so")
    assert needed(user, layer) <= {"libc", "libm", "ld"}
    assert {"libcjson", "libyyjson"} <= needed(user, usr / "bin/presentscope")
    # The manifests name the place where the package would be installed.
    for manifest in usr.glob("share/vulkan/*/*.json"):
        manifest.write_text(manifest.read_text().replace('"/usr/', f'"{usr}/'))
    assert "latency" in user.measure(usr / "bin/presentscope", "run", "--", *CUBE, **system).lower()


def test_pkgbuild(user):
    system = add_system_libraries(user)
    folder = user.clone("checkout", has_pinned_sources=False) / "packaging/arch"
    # As makepkg would leave its sources. libcsv is the system's, so its folder is not read.
    user.run("git", "clone", "../..", "src/presentscope", cwd=folder)
    [cjson] = ROOT.glob(".deps/cJSON-*")
    shutil.copytree(cjson, folder / "src" / cjson.name)
    user.own(folder)
    user.run("bash", "-ec", "mkdir libcsv; touch libcsv/empty; startdir=; . ../PKGBUILD; prepare",
             cwd=folder / "src")
    user.run("makepkg", "--noextract", "--nodeps", cwd=folder, PKGEXT=".pkg.tar", **system)

    for name, root in {"presentscope": "root", "lib32-presentscope": "root32"}.items():
        user.run("mkdir", root)
        user.run("tar", "-xf", *folder.glob(f"{name}-[0-9]*.pkg.tar"), "-C", root)
    check_unpacked(user, system)
    assert "ELF32" in user.run("readelf", "-h", "root32/usr/lib32/libVkLayer_presentscope.so")


def test_rpm_spec(user):
    system = add_system_libraries(user)
    checkout = user.clone("checkout", has_pinned_sources=False)
    user.run("meson", "setup", "build", "--wrap-mode=nodownload", "-Dtests=false", cwd=checkout,
             **system)
    user.run("meson", "dist", "-C", "build", "--no-tests", cwd=checkout)
    (user.home / ".rpmmacros").write_text(RPM_MACROS)
    user.run("rpmbuild", "--nodeps", "-tb", *checkout.glob("build/meson-dist/*.tar.xz"), **system)

    packages = list(user.home.glob("rpmbuild/RPMS/*/*.rpm"))
    assert len(packages) == 2
    user.run("mkdir", "root")
    for package in packages:
        user.run("bsdtar", "-xf", package, "-C", "root")
    check_unpacked(user, system)
