# shellcheck shell=bash
# Sourced by the scripts in tools/: installs what they need, and only what is missing.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
tools_dir=${SPINNEY_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/spinney/tools}

fail() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

# need_packages LIST...: installs the Debian packages named in tools/setup/packages/LIST. A file
# named after a package will do instead of it, where other builds of that program are common.
need_packages() {
    local package instead installed renames='' missing=() sudo=()
    if ! command -v apt-get >/dev/null; then
        list_missing_elsewhere
        return
    fi
    installed=$(dpkg-query -Wf ' ${Package}=${db:Status-Status} ')
    # Ubuntu ships bpftool among its kernel's tools.
    ! grep -qsE '^ID(_LIKE)?=.*ubuntu' /etc/os-release || renames='s/^bpftool$/linux-tools-generic/'
    while read -r package instead; do
        [[ $installed == *" $package=installed "* || -e $instead ]] || missing+=("$package")
    done < <(cd "$root/tools/setup/packages" && grep -hv '^#' "$@" | sed "$renames")
    ((${#missing[@]})) || return 0
    if ((EUID)); then
        command -v sudo >/dev/null || fail "ask an administrator for: apt-get install ${missing[*]}"
        sudo=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    "${sudo[@]}" apt-get update -qq >&2
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Without apt, package names are unknown, so this looks for the programs and headers themselves.
list_missing_elsewhere() {
    local name missing=()
    for name in gcc g++ clang bpftool protoc-c; do
        PATH=$PATH:/usr/sbin command -v "$name" >/dev/null || missing+=("$name")
    done
    for name in bpf/libbpf.h libelf.h zlib.h protobuf-c/protobuf-c.h jansson.h \
        zstd.h seccomp.h xxhash.h nettle/sha2.h archive.h bzlib.h lzma.h libmnl/libmnl.h; do
        echo "#include <$name>" | gcc -E - &>/dev/null || missing+=("<$name>")
    done
    ((${#missing[@]} == 0)) || fail "install the packages that provide: ${missing[*]}"
}

# Ubuntu 22.04 has neither of these two, and the compiler's errors would not say so.
need_recent_libraries() {
    local old=()
    gcc -E - &>/dev/null <<'END' || old+=("libbpf 1.0")
#include <bpf/libbpf_version.h>
#if LIBBPF_MAJOR_VERSION < 1
#error
#endif
END
    gcc -E - &>/dev/null <<'END' || old+=("protobuf-c 1.4")
#include <protobuf-c/protobuf-c.h>
#if PROTOBUF_C_VERSION_NUMBER < 1004000
#error
#endif
END
    ((${#old[@]})) || return 0
    fail "this system's libraries are too old to build Spinney, which needs:$(printf '\n  %s or later' "${old[@]}")
Build it on Debian 12, for example in a container: tools/bazel build //tools/package:all
The tarball and the Debian package from there run here, and wherever glibc is 2.34 or later."
}

conda_client() {
    type -P micromamba || type -P mamba || type -P conda
}

# conda_forge VERB ARGUMENT...: runs the client against conda-forge and no other channel.
conda_forge() {
    "$(conda_client)" "$1" --quiet --override-channels --channel conda-forge "${@:2}"
}

# conda_create_without PREFIX PACKAGE PATTERN: installs PACKAGE without the dependencies whose
# names match PATTERN. No client can solve for that, so the package itself goes in by its address.
conda_create_without() {
    local description url checksum dependencies
    description=$(conda_forge search --json "$2" | tr -d '\n')
    url=$(grep -oP '"url": *"\K[^"]+' <<<"$description" | head -n 1)
    checksum=$(grep -oP '"sha256": *"\K[^"]+' <<<"$description" | head -n 1)
    [[ $url && $checksum ]] || return 1
    mapfile -t dependencies < <(grep -oP '"depends": *\[\K[^]]+' <<<"$description" | head -n 1 |
        grep -oP '"[^"]+"' | tr -d '"' | grep -vE "^(__|($3)( |$))")
    conda_forge create --yes --prefix "$1" "${dependencies[@]}" &&
        conda_forge install --yes --prefix "$1" "$url#sha256:$checksum"
}

# need_conda NAME[=VERSION] [PATTERN]: installs a conda-forge package by itself and prints its
# prefix. If it cannot be had whole, it does without the dependencies that match PATTERN.
need_conda() {
    local prefix=$tools_dir/${1/=/-}
    if [[ ! -e $prefix/.installed ]]; then
        conda_client >/dev/null ||
            fail "$1 is installed with micromamba, mamba or conda; none is on PATH"
        mkdir -p "$tools_dir"
        (
            flock 9
            [[ ! -e $prefix/.installed ]] || exit 0
            echo "Installing $1 from conda-forge into $prefix" >&2
            rm -rf "$prefix"
            if ! conda_forge create --yes --prefix "$prefix" "$1" >&2; then
                [[ ${2:-} ]] || exit 1
                echo "Installing $1 without ${2//|/ and }" >&2
                conda_create_without "$prefix" "$1" "$2" >&2 || exit 1
            fi
            touch "$prefix/.installed"
        ) 9>"$prefix.lock" || fail "could not install $1"
    fi
    echo "$prefix"
}
