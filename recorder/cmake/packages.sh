# shellcheck shell=bash
# Installs missing Debian packages, for ./run and .ci/run.

say() {
    printf 'run: %s\n' "$*"
}

# PACKAGE:PROGRAM also counts as installed if that program is on PATH, wherever it came from.
is_installed() {
    if [[ $1 == *:* ]] && command -v "${1#*:}" >/dev/null; then
        return 0
    fi
    # shellcheck disable=SC2016
    [[ $(dpkg-query --show --showformat='${db:Status-Status} ' "${1%%:*}" 2>/dev/null) =~ (^| )installed ]]
}

# Where it may not install, it goes on: CMake leaves out what is optional, and names what is not.
install_packages() {
    local package missing=() as_root=()
    for package; do
        is_installed "$package" || missing+=("${package%%:*}")
    done
    if ((${#missing[@]} == 0)); then
        return
    elif ! command -v apt-get >/dev/null; then
        say "this system has no apt, so nothing is installed. If the build fails, install its" \
            "equivalents of: ${missing[*]}"
        return
    fi
    say "installing ${missing[*]}"
    if ((EUID != 0)); then
        as_root=(sudo)
        if ! command -v sudo >/dev/null || ! sudo true; then
            say "cannot become root, so going on without them. An administrator can run:" \
                "apt-get install ${missing[*]}"
            return
        fi
    fi
    mkdir -p build
    # One unreachable source fails the update, but seldom the install.
    "${as_root[@]}" apt-get -qq update || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
        -o Dpkg::Use-Pty=0 install --no-install-recommends "${missing[@]}" >build/install.log || {
        tail build/install.log
        say "the install failed; apt's whole output is in build/install.log"
        exit 1
    }
}
