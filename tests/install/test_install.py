"""Each way of installing ends with the checkout deleted and vkcube measured.

The tests copy the working tree, so they see uncommitted changes, and build without optimisation.
"""
import json
import os
import platform
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness.launch import ROOT
from real import programs
from real.programs import MAILBOX, only_log, vkcube

pytestmark = pytest.mark.timeout(600)
CUBE = vkcube(100, MAILBOX)
GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
CARRIED = ["bin/presentscope", "share/man/man1/presentscope.1",
           "share/bash-completion/completions/presentscope"]


class User:
    """An ordinary user (nobody, if we are root) with a new home whose path has a space."""

    def __init__(self, home):
        self.home = home
        self.logs = home / ".local/state/presentscope"
        self.headless = home / "tools/headless"
        self.account = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def run(self, *command, cwd=None, **variables):
        usual = {"HOME": str(self.home), "PATH": "/usr/bin:/bin", "TMPDIR": "/tmp",
                 "CFLAGS": "-O0 -g0"}
        usual |= {name: "" for name in os.environ if name.startswith("XDG_")}
        return programs.run(command, usual | variables, 400, cwd=cwd or self.home, **self.account)

    def own(self, path):
        if self.account:
            subprocess.run(["chown", "-R", "nobody:", path], check=True)

    def add_headers(self, checkout):
        """Saves tools/setup its download."""
        for folder in [*ROOT.glob(".deps/vulkan*"), *ROOT.glob(".deps/cJSON-*"),
                       *ROOT.glob(".deps/yyjson-*")]:
            shutil.copytree(folder, checkout / ".deps" / folder.name, symlinks=True)
            self.own(checkout / ".deps")

    def clone(self, name="my checkout"):
        self.run("git", "clone", (self.home / "origin").as_uri(), name)
        self.add_headers(self.home / name)
        return self.home / name

    def measure(self, *command, **variables):
        shutil.rmtree(self.logs, ignore_errors=True)
        output = self.run(self.headless, *command, **variables)
        log = only_log(self.logs)
        assert len(log.frames) == 100
        assert log.swapchains[0]["source"] == "wayland"
        return output


@pytest.fixture
def user():
    listing = subprocess.run(["git", "ls-files", "-zco", "--exclude-standard"], cwd=ROOT,
                             capture_output=True, text=True)
    if listing.returncode != 0:
        programs.unavailable("needs a git checkout")
    # Not under pytest's folder, which other users cannot enter.
    with tempfile.TemporaryDirectory(prefix="presentscope home ", dir="/tmp") as home:
        user = User(Path(home))
        for name in filter(lambda name: (ROOT / name).is_file(), listing.stdout.split("\0")):
            (user.home / "origin" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, user.home / "origin" / name)
        user.headless.parent.mkdir()
        for name in ("headless", "common.sh"):
            shutil.copy(ROOT / "tools" / name, user.headless.parent)
        user.own(home)
        for step in (["init"], ["add", "."], ["commit", "-m", "Snapshot"]):
            user.run(*GIT, *step, cwd=user.home / "origin")
        yield user


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def check_contents(prefix):
    installed = {name.removesuffix(".gz") for name in files(prefix)}
    assert set(CARRIED) <= installed
    libraries = [Path(name).name for name in installed if ".so" in name]
    assert libraries == ["libVkLayer_presentscope.so"]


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
        assert "libcjson" not in user.run("dpkg-deb", "--field", package, "Depends")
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
