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
    local package instead installed missing=() sudo=()
    if ! command -v apt-get >/dev/null; then
        list_missing_elsewhere
        return
    fi
    installed=$(dpkg-query -Wf ' ${Package}=${db:Status-Status} ')
    while read -r package instead; do
        [[ $installed == *" $package=installed "* || -e $instead ]] || missing+=("$package")
    done < <(cd "$root/tools/setup/packages" && grep -hv '^#' "$@")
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
    for name in bpf/libbpf.h libelf.h zlib.h libmnl/libmnl.h protobuf-c/protobuf-c.h jansson.h \
        zstd.h seccomp.h xxhash.h nettle/sha2.h; do
        echo "#include <$name>" | gcc -E - &>/dev/null || missing+=("<$name>")
    done
    ((${#missing[@]} == 0)) || fail "install the packages that provide: ${missing[*]}"
}

conda_client() {
    type -P micromamba || type -P mamba || type -P conda
}

# need_conda NAME[=VERSION]: installs a conda-forge package by itself and prints its prefix.
need_conda() {
    local prefix=$tools_dir/${1/=/-} client
    if [[ ! -e $prefix/.installed ]]; then
        client=$(conda_client) || fail "$1 is installed with micromamba, mamba or conda; none is on PATH"
        mkdir -p "$tools_dir"
        (
            flock 9
            [[ ! -e $prefix/.installed ]] || exit 0
            echo "Installing $1 from conda-forge into $prefix" >&2
            rm -rf "$prefix"
            "$client" create --quiet --yes --prefix "$prefix" --override-channels \
                --channel conda-forge "$1" >&2 && touch "$prefix/.installed"
        ) 9>"$prefix.lock" || fail "could not install $1"
    fi
    echo "$prefix"
}
