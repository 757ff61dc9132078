# Sourced by the scripts in this folder.
# shellcheck shell=bash
set -euo pipefail

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
deps=$root/.deps

say() {
    echo "${0##*/}: $*" >&2
}

die() {
    say "$@"
    exit 2
}

# Prints the comment at the top of the running script.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0" | grep -v '^shellcheck '
}

case ${1-} in
-h | --help)
    usage
    exit
    ;;
esac

# Runs a command and shows its output only if it fails.
quietly() {
    local output status=0
    output=$("$@" 2>&1) || status=$?
    ((status == 0)) || echo "$output" >&2
    return "$status"
}

# build FOLDER [MESON OPTION...]
build() {
    local folder=$1 again=()
    shift
    [[ ! -f $folder/build.ninja ]] || again=(--reconfigure)
    quietly meson setup "${again[@]}" "$folder" "$root" "$@" &&
        quietly ninja -C "$folder" -j "$(nproc)"
}

has_i386() {
    [[ $(dpkg --print-foreign-architectures 2>/dev/null) == *i386* ]]
}

# build_32_bit FOLDER [MESON OPTION...]: the layer alone.
build_32_bit() {
    build "$@" --cross-file "$root/tools/x86.ini" -Dcli=false -Dtests=false
}

# Where the tests and benchmarks look for what tools/setup unpacked.
export_test_environment() {
    if [[ -z ${PRESENTSCOPE_VALIDATION-} && -d $deps/validation ]]; then
        export PRESENTSCOPE_VALIDATION=$deps/validation
    fi
}
