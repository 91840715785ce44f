#!/usr/bin/env bash
# Runs ./setup where nothing is installed: in a bare root, on the files that git tracks.
set -euo pipefail

usage() {
    cat <<'END'
Usage: scripts/prove-setup.sh RELEASE [STEP...]

Makes a root of RELEASE (such as trixie) with debootstrap, from the mirror that apt uses, copies
the checkout into it and takes these steps there; by default, run and test. It needs root.

  run        ./setup run, and the commands that it prints
  test       ./setup test
  STAGE      ./setup test STAGE, for lint, plain, address, thread or fuzz
  package    ./setup package, the package's installation, and a search with its programs
  shell      a shell in the root's checkout

The root is kept in $ROOTS/RELEASE (default: /var/tmp/crossface-roots), so a second call builds
only what has changed. Delete it to start afresh. CROSSFACE_MIRROR is passed on.
END
    exit "$1"
}

checkout=$(dirname "$(dirname "$(realpath "$0")")")

system_mirror() {
    # shellcheck disable=SC1091,SC2016  # the host's file, and apt's variable
    apt-get indextargets --format '$(REPO_URI)' \
        "Codename: $(. /etc/os-release && echo "$VERSION_CODENAME")" | sed -n 1p
}

make_root() {
    local mirror components=main
    mirror=$(system_mirror)
    [[ $mirror != *ubuntu* ]] || components=main,universe
    rm -rf --one-file-system "$bare"
    mkdir -p "$bare"
    debootstrap --variant=minbase --components=$components "$release" "$bare" "$mirror"
    # As in a container image, packages start no services.
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$bare/usr/sbin/policy-rc.d"
    echo force-unsafe-io >"$bare/etc/dpkg/dpkg.cfg.d/unsafe-io"
    # A site's proxy may need its own authorities.
    mkdir -p "$bare/usr/local/share/ca-certificates"
    cp -r /usr/local/share/ca-certificates/. "$bare/usr/local/share/ca-certificates"
    cp /etc/hosts "$bare/etc/hosts"
    touch "$bare/.complete"
}

# Git writes only the files that changed, and removes those that are gone.
copy_checkout() {
    local tree copy=$bare/root/crossface
    tree=$(git -C "$checkout" stash create)
    [ -d "$copy" ] || git init --quiet "$copy"
    git -C "$copy" fetch --quiet --depth 1 "$checkout" "${tree:-HEAD}"
    git -C "$copy" checkout --quiet --force --detach FETCH_HEAD
}

# The mounts and every process end with the namespaces.
in_root() {
    # shellcheck disable=SC2016  # expanded by the inner shell
    unshare --mount --pid --fork --kill-child sh -ec \
        'mount --bind "$0" "$0"; mount -t proc proc "$0/proc"
         mount --rbind /dev "$0/dev"; mount --rbind /sys "$0/sys"; exec chroot "$0" "$@"' "$bare" \
        env --ignore-environment --chdir /root/crossface HOME=/root LANG=C.UTF-8 \
        PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
        ${CROSSFACE_MIRROR:+"CROSSFACE_MIRROR=$CROSSFACE_MIRROR"} "$@"
}

# Run in the root: prints the log of the program in the background until it holds these words.
# shellcheck disable=SC2317
await() {
    until grep -qs "$1" /tmp/log; do
        kill -0 $! 2>/dev/null || { cat /tmp/log && return 1; }
        sleep 1
    done
    tail -n 30 /tmp/log
}

# shellcheck disable=SC2317
paste_examples() {
    rm -rf var /tmp/log
    ./setup run --listen 127.0.0.1:0 &>/tmp/log &
    await 'The console is at'
    sed -n '/^cd /,/^$/p' /tmp/log | bash -e >/tmp/replies
    cat /tmp/replies
    grep -q '"candidates":\[{"subject":"subject-001"' /tmp/replies
}

# shellcheck disable=SC2317
search_with_package() {
    ./setup package
    apt-get install --yes --quiet --reinstall --no-install-recommends ./build-package/crossface_*.deb
    crossface-get-weights
    cd "$(mktemp -d)"
    crossface synth faces --people 4
    export CROSSFACE_ADMIN_KEY=key-for-this-proof-$RANDOM$RANDOM
    rm -f /tmp/log
    crossfaced --db crossface.db --listen 127.0.0.1:0 &>/tmp/log &
    await 'listening on'
    local url curl=(curl --fail-with-body -sS -H "Authorization: Bearer $CROSSFACE_ADMIN_KEY")
    url=$(sed -n 's/.*listening on //p' /tmp/log)
    "${curl[@]}" -F image=@faces/photo/subject-001/1.jpg -F subject=subject-001 "$url/enroll"
    "${curl[@]}" -F image=@faces/sketch/subject-001/1.jpg -F modality=sketch "$url/identify"
}

call_in_root() {
    in_root bash -euo pipefail -c "$(declare -f await "$1"); $1"
}

take_step() {
    case $1 in
    run) call_in_root paste_examples ;;
    package) call_in_root search_with_package ;;
    test) in_root ./setup test ;;
    shell) in_root bash ;;
    *) in_root ./setup test "$1" ;;
    esac
}

case ${1:--} in
-h | --help) usage 0 ;;
-* | *[!a-z]*) usage 2 >&2 ;;
esac
release=$1 bare=${ROOTS:-/var/tmp/crossface-roots}/$1 results=() status=0
shift
[ $# -gt 0 ] || set -- run test
[ -f "$bare/.complete" ] || make_root
copy_checkout
for step; do
    if take_step "$step"; then result=passed; else result=FAILED status=1; fi
    results+=("$release, $step: $result")
done
printf '\n%s' "${results[@]}" $'\n'
exit $status
