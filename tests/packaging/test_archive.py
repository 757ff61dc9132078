"""The archive on a real glibc 2.31, alone and in a container like Steam's."""
import json
import re
import shutil
import subprocess

import pytest

from harness.launch import ROOT
from real.programs import WESTON, only_log, run, vkcube
from real.x_servers import XVFB, x_server

pytestmark = pytest.mark.timeout(900)
CUBES = {"vkcube": "64", "vkcube32": "32"}
TUPLES = {"64": "x86_64-linux-gnu", "32": "i386-linux-gnu"}
OVERRIDES = "/overrides"
# All of a manifest that pressure-vessel reads, and so all that its rewritten copy has.
KEPT_BY_PRESSURE_VESSEL = {
    "name", "type", "library_path", "library_arch", "api_version", "implementation_version",
    "description", "functions", "pre_instance_functions", "instance_extensions",
    "device_extensions", "enable_environment", "disable_environment"}


def on_debian_11(usr, home, *command, mounts=(), **variables):
    links = [word for name in ("bin", "sbin", "lib", "lib64", "etc")
             for word in ("--symlink", f"usr/{name}", f"/{name}")]
    sandbox = ["bwrap", "--unshare-pid", "--die-with-parent", "--ro-bind", usr, "/usr", *links,
               "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--bind", home, home,
               "--ro-bind", "/tmp/.X11-unix", "/tmp/.X11-unix", *mounts, "--chdir", home,
               "--unsetenv", "VK_ICD_FILENAMES", "--unsetenv", "XDG_DATA_HOME"]
    usual = {"HOME": str(home), "PATH": "/usr/bin:/bin", "TMPDIR": "/tmp",
             "XDG_DATA_DIRS": "/usr/share", "PRESENTSCOPE_DIR": str(home / "logs")}
    with x_server(XVFB) as display:
        return run(["env", f"DISPLAY={display}", *sandbox, *command], usual | variables)


def keep_manifests_for(cube, tree):
    """Debian 11's loader is too old to choose by library_arch, as docs/install.md says."""
    for path in tree.glob("share/vulkan/*/*.json"):
        if json.loads(path.read_text())["layer"]["library_arch"] != CUBES[cube]:
            path.unlink()


def check_measured(home):
    log = only_log(home / "logs")
    assert len(log.frames) == 20
    return log


def files(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("cube", CUBES)
def test_runs_where_it_is_unpacked(archive, debian_11, tmp_path, cube):
    moved = shutil.copytree(archive, tmp_path / "moved")
    keep_manifests_for(cube, moved)
    output = on_debian_11(debian_11, tmp_path, moved / "bin/presentscope", "run", "--gpu", "--",
                          cube, "--c", "20")
    assert "20 frames" in output
    assert check_measured(tmp_path).of("header")[0]["app"] == cube


def test_an_app_without_extended_queries_on_the_old_loader(archive, debian_11, tmp_path):
    """That loader overlooks the instance extensions that a layer adds."""
    moved = shutil.copytree(archive, tmp_path / "moved")
    keep_manifests_for("vkcube", moved)
    sysroot = ROOT / ".deps/debian11-libc"
    libraries = sysroot / "usr/lib" / TUPLES["64"]
    run(["gcc", f"--sysroot={sysroot}", f"-B{libraries}", f"-L{libraries}",
         "-idirafter/usr/include", ROOT / "tests/packaging/plain_app.c", "-o", tmp_path / "app",
         debian_11 / "lib" / TUPLES["64"] / "libvulkan.so.1"], {})
    output = on_debian_11(debian_11, tmp_path, moved / "bin/presentscope", "run", "--log", "debug",
                          "--", tmp_path / "app")
    assert "new device: llvmpipe" in output


def test_needs_only_the_c_library(archive):
    binaries = [archive / "bin/presentscope", *archive.glob("lib/*/*.so")]
    assert len(binaries) == 3
    for path in binaries:
        dynamic = run(["readelf", "--dynamic", path], {})
        needed = set(re.findall(r"\(NEEDED\).*\[(\w+)", dynamic))
        assert {"libc"} <= needed <= {"libc", "libm", "libdl", "libpthread", "librt", "ld"}
        assert "PATH)" not in dynamic


def test_reads_a_compressed_log_and_writes_a_report(archive, debian_11, tmp_path):
    run(["zstd", ROOT / "tests/cli/vkcube-format-1.jsonl", "-o", tmp_path / "log.jsonl.zst"], {})
    on_debian_11(debian_11, tmp_path, "/opt/here/bin/presentscope", "report", "-o", "log.html",
                 "log.jsonl.zst", mounts=["--ro-bind", archive, "/opt/here"])
    assert "</html>" in (tmp_path / "log.html").read_text()


def test_doctor(archive, debian_11, tmp_path):
    moved = shutil.copytree(archive, tmp_path / "moved")
    with pytest.raises(AssertionError, match="too old to choose"):
        on_debian_11(debian_11, tmp_path, moved / "bin/presentscope", "doctor")
    keep_manifests_for("vkcube", moved)
    output = on_debian_11(debian_11, tmp_path, moved / "bin/presentscope", "doctor")
    assert "64-bit" in output and "X11       source" in output


def test_display_times_on_this_newer_system(archive, tmp_path):
    run([*WESTON, archive / "bin/presentscope", "run", "--", *vkcube(30)],
        {"PRESENTSCOPE_DIR": str(tmp_path), "XDG_DATA_HOME": str(tmp_path),
         "XDG_DATA_DIRS": str(tmp_path)})
    assert any("latency_ns" in frame for frame in only_log(tmp_path).frames)


@pytest.mark.parametrize("cube", CUBES)
def test_installs_without_a_compiler_and_uninstalls(archive, debian_11, tmp_path, cube):
    on_debian_11(debian_11, tmp_path, "/opt/here/install",
                 mounts=["--ro-bind", archive, "/opt/here"])
    keep_manifests_for(cube, tmp_path / ".local")
    on_debian_11(debian_11, tmp_path, cube, "--c", "20", PRESENTSCOPE="1")
    check_measured(tmp_path)
    run([tmp_path / ".local/share/presentscope/uninstall"], {})
    assert not files(tmp_path / ".local")


def test_installs_twice_into_a_folder_with_an_awkward_name(archive, tmp_path):
    prefix = tmp_path / 'a "b" \\ & $c'
    for _ in range(2):
        run([archive / "install", prefix], {})
    manifests = list(prefix.glob("share/vulkan/*/*.json"))
    assert len(manifests) == 4
    for path in manifests:
        layer = json.loads(path.read_text())["layer"]
        library = prefix / "lib" / TUPLES[layer["library_arch"]] / "libVkLayer_presentscope.so"
        assert layer["library_path"] == str(library) and library.is_file()


@pytest.mark.parametrize("arguments, cause", [
    (["a", "b"], "expected one folder"), (["--flatpak", "../x"], "no runtime branch"),
    (["."], "runs as it is"), (["bin/presentscope/x"], "runs as it is"),
    (["/dev/null/x"], "cannot write"), (["../a\nb"], "control character")])
def test_the_installer_refuses(archive, arguments, cause):
    before = files(archive.parent)
    done = subprocess.run([archive / "install", *arguments], cwd=archive, capture_output=True,
                          text=True, check=False)
    assert done.returncode == 2 and cause in done.stderr
    assert files(archive.parent) == before


def import_as_pressure_vessel_does(prefix, overrides):
    """Each library is linked into a folder for its architecture, with a renumbered manifest."""
    for path in prefix.glob("share/vulkan/*/*.json"):
        manifest = json.loads(path.read_text())
        assert [int(part) for part in manifest["file_format_version"].split(".")] <= [1, 2, 1]
        layer = {key: manifest["layer"][key]
                 for key in KEPT_BY_PRESSURE_VESSEL & set(manifest["layer"])}
        tuple_name = TUPLES[layer["library_arch"]]
        link = f"lib/{tuple_name}/{path.parent.name}/libVkLayer_presentscope.so"
        copy = overrides / "share/vulkan" / path.parent.name / f"0-{tuple_name}.json"
        for made in (overrides / link, copy):
            made.parent.mkdir(parents=True, exist_ok=True)
        (overrides / link).symlink_to(f"/run/host{layer['library_path']}")
        layer["library_path"] = f"{OVERRIDES}/{link}"
        copy.write_text(json.dumps(manifest | {"layer": layer}))


@pytest.mark.parametrize("cube", CUBES)
def test_in_a_container_like_steams(archive, debian_11, tmp_path, cube):
    prefix, overrides, home = (tmp_path / name for name in ("usr", "overrides", "home"))
    home.mkdir()
    run([archive / "install", prefix], {})
    import_as_pressure_vessel_does(prefix, overrides)
    keep_manifests_for(cube, overrides)
    mounts = ["--ro-bind", prefix, f"/run/host{prefix}", "--ro-bind", overrides, OVERRIDES]
    searched = f"{OVERRIDES}/share:/usr/share"

    on_debian_11(debian_11, home, cube, "--c", "20", mounts=mounts, XDG_DATA_DIRS=searched)
    assert not (home / "logs").exists()
    on_debian_11(debian_11, home, cube, "--c", "20", mounts=mounts, XDG_DATA_DIRS=searched,
                 PRESENTSCOPE="1")
    check_measured(home)
