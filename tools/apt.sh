# Sourced by tools/setup: installing Debian's packages, and unpacking them. It provides $scratch.
# shellcheck shell=bash disable=SC2154

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "sudo is missing; as root, run: $*"
    fi
}

update_package_lists() {
    # One unreachable third-party source must not stop us; a package that is not found will.
    quietly as_root apt-get -q update || true
}

# Prints those of the packages that are not installed.
missing_packages() {
    local name
    for name; do
        dpkg-query -W -f '${db:Status-Status}\n' "$name" 2>/dev/null | grep -x installed >/dev/null ||
            echo "$name"
    done
}

install_packages() {
    update_package_lists
    quietly as_root env DEBIAN_FRONTEND=noninteractive apt-get -qy -o DPkg::Lock::Timeout=300 \
        install --no-install-recommends "$@"
}

debian_mirror() {
    # shellcheck disable=SC2016 # apt expands this
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Component: main' | sed -n 1p
}

# unpack FOLDER SUITE ARCHITECTURE APT-GET-ARGUMENT...
# Downloads with apt state of its own, so that the system's packages and sources stay as they are.
# The C library is left out unless `with_libc` is set. `mirror` replaces apt's own.
unpack() {
    local folder=$1 suite=$2 architecture=$3 archive
    shift 3
    [[ ${mirror-} || $(debian_mirror) ]] || update_package_lists
    local mirror=${mirror:-$(debian_mirror)}
    [[ $mirror ]] || die "apt's sources name no Debian mirror"

    local state=$scratch/apt-${folder##*/}
    mkdir -p "$state"/{lists/partial,archives/partial,none}
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
        "$mirror $suite main" >"$state/sources.list"
    local apt=(apt-get -qy -o Acquire::Retries=3 -o Acquire::Languages=none
        -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts="$state/none"
        -o Dir::Etc::Preferences=/dev/null -o Dir::Etc::PreferencesParts="$state/none"
        -o Dir::State="$state" -o Dir::State::status=/dev/null -o Dir::Cache="$state"
        -o APT::Architecture="$architecture" -o APT::Architectures="$architecture"
        -o APT::Default-Release= -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=true)
    quietly "${apt[@]}" --error-on=any update
    (cd "$state/archives" && quietly "${apt[@]}" "$@")

    # The folder appears only when it is whole.
    rm -rf "$folder.new"
    mkdir -p "$folder.new"
    for archive in "$state"/archives/*.deb; do
        [[ $archive == */libc6_* && -z ${with_libc-} ]] || dpkg-deb -x "$archive" "$folder.new"
    done
    mv "$folder.new" "$folder"
}
