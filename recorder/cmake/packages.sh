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
    local package log missing=() offered=() as_root=()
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
    # One unreachable source fails the update, but seldom the install.
    "${as_root[@]}" apt-get -qq update || true
    mapfile -t offered < <(apt-cache show --no-all-versions "${missing[@]}" 2>/dev/null |
        sed -n 's/^Package: //p')
    for package in "${missing[@]}"; do
        [[ " ${offered[*]} " == *" $package "* ]] || say "apt offers no $package; going on without it"
    done
    log=$(mktemp)
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
        -o Dpkg::Use-Pty=0 install --no-install-recommends "${offered[@]}" >"$log" 2>&1 || {
        tail "$log"
        say "the install failed; apt's whole output is in $log"
        exit 1
    }
    rm "$log"
}
