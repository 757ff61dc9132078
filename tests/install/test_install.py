"""Each way of installing ends with the checkout deleted and vkcube measured.

The tests copy the working tree, so they see uncommitted changes, and build without optimisation.
"""
import json
import platform
import shutil
import subprocess

import pytest

from harness.launch import ROOT
from install.users import CUBE, check_contents, files, new_user
from real import programs
from real.programs import only_log

pytestmark = pytest.mark.timeout(600)


@pytest.fixture
def user():
    yield from new_user()


def test_clone_demo_install_and_uninstall(user):
    checkout = user.clone()
    output = user.run(checkout / "tools/demo")
    demo = checkout / "build-release/demo"
    assert sum("latency_ns" in frame for frame in only_log(demo).frames) >= 200
    assert "latency" in output.lower()
    assert "</html>" in (demo / "report.html").read_text()

    prefix = user.home / ".local"
    user.run(checkout / "tools/install")
    assert user.run("git", "status", "--porcelain", cwd=checkout) == ""
    shutil.rmtree(checkout)
    check_contents(prefix)
    user.measure(*CUBE, PRESENTSCOPE="1")
    assert "latency" in user.measure(prefix / "bin/presentscope", "run", "--", *CUBE).lower()

    user.run(prefix / "share/presentscope/uninstall")
    assert files(prefix) == {f"state/presentscope/{name}" for name in files(user.logs)}
    assert len(files(user.logs)) == 1
    assert not (prefix / "share/doc/presentscope").exists()


def install_32_bit(user, source, prefix):
    """As tools/install does, where dpkg has i386. Returns the command of a 32-bit vkcube."""
    unpacked = user.home / "i386"
    libraries = unpacked / "usr/lib/i386-linux-gnu"
    user.run("meson", "setup", "build32", "--cross-file=tools/x86.ini", "-Dcli=false",
             "-Dtests=false", "-Dc_args=-O0 -g0", "--werror", f"--prefix={prefix}",
             "--libdir=lib/i386-linux-gnu", cwd=source)
    user.run("meson", "install", "-C", "build32", cwd=source)
    driver = user.home / "lavapipe32.json"
    driver.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": {
        "api_version": "1.3.0", "library_path": str(libraries / "libvulkan_lvp.so")}}))
    return ["env", f"LD_LIBRARY_PATH={libraries}:{unpacked}/lib/i386-linux-gnu",
            f"VK_ICD_FILENAMES={driver}", unpacked / "usr/bin" / CUBE[0], *CUBE[1:]]


@pytest.mark.slow
def test_archive_into_another_prefix_with_the_32_bit_layer_beside_it(user):
    checkout = user.clone()
    user.run("meson", "setup", "build", "-Dtests=false", cwd=checkout)
    user.run("meson", "dist", "-C", "build", "--no-tests", "--formats=gztar", cwd=checkout)
    [archive] = checkout.glob("build/meson-dist/*.tar.gz")
    user.run("tar", "-xf", archive)
    shutil.rmtree(checkout)
    [source] = user.home.glob("presentscope-*")
    user.add_headers(source)

    prefix = user.home / "my programs"
    assert "XDG_DATA_DIRS" in user.run(source / "tools/install", prefix)
    check_contents(prefix)
    cubes = [CUBE]
    if platform.machine() == "x86_64":
        subprocess.run(["cp", "-a", f"{ROOT}/.deps/i386/.", user.home / "i386"], check=True)
        cubes.append(install_32_bit(user, source, prefix))
    shutil.rmtree(source)

    for cube in cubes:
        user.measure(prefix / "bin/presentscope", "run", "--", *cube)
        user.measure(*cube, PRESENTSCOPE="1", XDG_DATA_DIRS=str(prefix / "share"))


@pytest.mark.slow
def test_debian_package(user):
    checkout = user.clone("checkout")
    user.run("dpkg-buildpackage", "--build=binary", "--no-sign", cwd=checkout,
             DEB_BUILD_OPTIONS="noopt noautodbgsym parallel=2", DEB_CFLAGS_APPEND="-g0")
    assert user.run("git", "status", "--porcelain", cwd=checkout) == ""
    shutil.rmtree(checkout)
    packages = sorted(user.home.glob("*.deb"))
    assert [path.name.split("_")[0] for path in packages] == ["presentscope-layer", "presentscope"]
    for package in packages:
        user.run("dpkg-deb", "--extract", package, "root")
    check_contents(user.home / "root/usr")

    # The packages' files are laid over /usr in a private namespace, so the system stays as it is.
    namespace = ["unshare", "--map-root-user", "--mount", "sh", "-ec",
                 'mount -t overlay overlay -o lowerdir=root/usr:/usr /usr; exec "$@"', "sh"]
    try:
        user.run(*namespace, "true")
    except AssertionError as error:
        programs.unavailable(f"needs user namespaces: {error}")
    user.measure(*namespace, *CUBE, PRESENTSCOPE="1")
    output = user.measure(*namespace, "presentscope", "run", "--", *CUBE)
    assert "latency" in output.lower()
    version = user.run("dpkg-deb", "--field", packages[0], "Version").strip()
    assert only_log(user.logs).of("header")[0]["version"] == version
