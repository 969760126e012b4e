#!/bin/bash
# Bare Debian roots, for the scripts beside this file. They need root. What they made is deleted if
# they succeed, and else left to look at.

checkout=$(git rev-parse --show-toplevel)
"$checkout/deploy/setup" install
work=$(mktemp -d)
chmod 755 "$work"
trap '(($? == 0)) && rm -rf --one-file-system "$work" || echo "See $work"' EXIT
cd "$work" || exit

environment=(PATH=/usr/sbin:/usr/bin HOME=/root DEBIAN_FRONTEND=noninteractive)
# Behind a proxy with its own certificate, npm needs what it needs outside.
[[ -z ${NODE_EXTRA_CA_CERTS-} ]] || environment+=(NODE_EXTRA_CA_CERTS=/etc/extra-ca.pem)

# make_root FOLDER SUITE
make_root() {
    debootstrap --variant=minbase "$2" "$1" >"$1.log"
    echo '127.0.0.1 localhost' >"$1/etc/hosts"
    [[ -z ${NODE_EXTRA_CA_CERTS-} ]] || cp "$NODE_EXTRA_CA_CERTS" "$1/etc/extra-ca.pem"
    # Packages start no services.
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$1/usr/sbin/policy-rc.d"
}

# inside ROOT FOLDER COMMAND...     The mounts end with the namespace.
inside() {
    # shellcheck disable=SC2016
    unshare --mount bash -ec '
        mount --rbind "$0" "$0"
        mount -t proc proc "$0/proc"
        mount --rbind /dev "$0/dev"
        exec chroot "$0" env -i -C "$@"' "$1" "$2" "${environment[@]}" "${@:3}"
}

# quietly COMMAND...     Shows its output only if it fails.
quietly() {
    "$@" >"$work/last.log" 2>&1 || { tail -40 "$work/last.log"; return 1; }
}

# apt_get ROOT ARGUMENT...
apt_get() {
    quietly inside "$1" / apt-get -qq --no-install-recommends "${@:2}"
}
