#!/bin/bash
# Runs the scanner checks on the NEON scanner, under qemu-user. `make check` sets the variables.
set -euo pipefail

if ! type aarch64-linux-gnu-gcc qemu-aarch64 >/dev/null 2>&1; then
    echo "skipped: needs gcc-aarch64-linux-gnu and qemu-user"
    exit 77
fi
program=$(mktemp)
trap 'rm -f "$program"' EXIT
read -ra sources <<<"${SCAN_SOURCES:?}"
cd "${TEST_SOURCE_DIR:?}"
aarch64-linux-gnu-gcc -std=c11 -D_GNU_SOURCE -O2 -fopenmp-simd -Wall -Wextra -Werror -static -I. \
    "${sources[@]}" tests/search/{scanner_checks,neon_main,vectors}.c -lm -o "$program"
qemu-aarch64 "$program"
