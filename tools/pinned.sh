# Sourced by tools/setup: the pinned sources that the build reads from .deps/.
# shellcheck shell=bash disable=SC2154

# pinned WRAP KEY: each version and checksum stands once, in Meson's wrap.
pinned() {
    sed -n "s/^$2 = //p" "$root/subprojects/$1.wrap"
}

# provide_source WRAP ARCHIVE SHA256
# Unpacks, from Debian's archive, the release that the wrap names. Without it, Meson takes the wrap.
provide_source() {
    local name
    name=$(pinned "$1" directory)
    [[ $ID == debian ]] || return 0
    [[ $(debian_mirror) ]] || update_package_lists
    quietly /usr/lib/apt/apt-helper -o Acquire::Retries=3 -o APT::Sandbox::User="$(id -un)" \
        download-file "$(debian_mirror)pool/main/${1:0:1}/$1/$2" "$scratch/$2" "SHA256:$3" || return 0
    mkdir -p "$scratch/$name" "$deps"
    tar -xf "$scratch/$2" -C "$scratch/$name" --strip-components=1 --no-same-owner
    mv "$scratch/$name" "$deps/"
}

provide_cjson() {
    provide_source cjson "$(pinned cjson source_filename)" "$(pinned cjson source_hash)"
}

# Debian leaves some files out of this release, so its archive has a checksum of its own.
provide_yyjson() {
    provide_source yyjson "yyjson_$(pinned yyjson revision)+ds.orig.tar.xz" \
        ae6fde69a193e10afab426ef13f113d6903446405f9db9ee98bfb572bd6c961a
}

# Each of the next two leaves include/ and share/vulkan/registry/vk.xml in $scratch/vulkan.
vulkan_headers_from_conda_forge() {
    command -v micromamba >/dev/null || return
    quietly micromamba create -y --no-deps -p "$scratch/vulkan" -c conda-forge \
        "libvulkan-headers=${1#vulkan-sdk-}"
}

vulkan_headers_from_khronos() {
    rm -rf "$scratch/vulkan"
    GIT_TERMINAL_PROMPT=0 quietly timeout 120 git -c core.autocrlf=false clone --depth 1 \
        --branch "$1" "$(pinned vulkan-headers url)" "$scratch/vulkan" || return
    install -D -t "$scratch/vulkan/share/vulkan/registry" "$scratch/vulkan/registry/vk.xml"
}

# keep_vulkan_headers FOLDER: the C headers and the registry, if they are the pinned release's.
keep_vulkan_headers() {
    local files sum
    mapfile -t files < <(cd "$scratch/vulkan" &&
        find include share/vulkan/registry/vk.xml -name '*.h' -o -name vk.xml | LC_ALL=C sort)
    sum=$(cd "$scratch/vulkan" && sha256sum "${files[@]}" | sha256sum)
    [[ $sum == "5997959273574d4c9f54049256f8fa94fedd2f44567c49be27c11938935e617e  -" ]] ||
        die "the Vulkan headers that were downloaded do not have the pinned checksum"
    rm -rf "$1.new"
    mkdir -p "$1.new"
    (cd "$scratch/vulkan" && cp --parents -t "$1.new" "${files[@]}")
    mv "$1.new" "$1"
}

provide_vulkan_headers() {
    local release
    release=$(pinned vulkan-headers revision)
    vulkan_headers_from_conda_forge "$release" || vulkan_headers_from_khronos "$release" ||
        die "the headers of $release cannot be reached; docs/install.md says how to build with your own"
    keep_vulkan_headers "$deps/$release"
}
