# shellcheck shell=bash disable=SC2034,SC2154  # $root, $openvino and $launcher are shared with ./setup
# Runs the stages of `./setup test` and adds up their results.

passed=0 failed=0 skipped=0

# Counts a command as one test.
step() {
    if "$@"; then
        passed=$((passed + 1))
    else
        echo "FAIL: $*"
        failed=$((failed + 1))
        return 1
    fi
}

# Counts a program's cases where its log gives their number, and shows why it failed or skipped.
tally() {
    local log=${1%.trs}.log cases
    case $(sed -n 's/^:global-test-result: //p' "$1") in
    PASS)
        cases=$(sed -nE 's/^100%: Checks: ([0-9]+),.*/\1/p; s/^Ran ([0-9]+) tests? in .*/\1/p' "$log")
        cases=${cases##*$'\n'}
        passed=$((passed + ${cases:-1}))
        ;;
    SKIP)
        echo "${log#"$root"/}: $(grep -m 1 -i skipped "$log")"
        skipped=$((skipped + 1))
        ;;
    *)
        say "${log#"$root"/}"
        tail -n 100 "$log"
        failed=$((failed + 1))
        ;;
    esac
}

# check_in FOLDER MAKE-ARGUMENT...
check_in() {
    local result before=$failed status=0
    find "$root/$1" -name '*.trs' -delete
    make_in "$@" CPPFLAGS=-Werror || status=$?
    while read -r result; do tally "$result"; done < <(find "$root/$1" -name '*.trs' | sort)
    if [ $status != 0 ] && [ $failed = "$before" ]; then
        echo "FAIL: the build in $1"
        failed=$((failed + 1))
    fi
}

# sanitized FOLDER SANITIZERS CONFIGURE-OPTION...
sanitized() {
    step configure_in "$1" "${@:3}" CXXFLAGS=-O1 \
        CFLAGS="-O1 -g1 -fno-omit-frame-pointer -fsanitize=$2 -fno-sanitize-recover=all" \
        LDFLAGS="-fsanitize=$2 -fuse-ld=lld"
}

stage_lint() {
    step configure_in build "$openvino" && step "$root/.ci/lint"
}

stage_plain() {
    step configure_in build "$openvino" && check_in build check-unsanitized
}

stage_address() {
    sanitized build-address address,undefined "$openvino" &&
        check_in build-address check SCRIPT_TESTS= PIXEL_CFLAGS=-O3
}

stage_thread() {
    sanitized build-thread thread "$openvino" --without-dlib &&
        check_in build-thread check-threads PIXEL_CFLAGS='-O3 -fno-sanitize=thread'
}

# This build also shows that the project compiles with clang, and with neither optional library.
# It may use only the GLib of Ubuntu 22.04. Instrumented loops cannot be vectorised, which clang
# would report.
stage_fuzz() {
    local glib='-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_72 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_72'
    sanitized build-fuzz address,undefined,fuzzer-no-link CC=clang CXX=clang++ \
        --without-openvino --without-dlib &&
        step make_in build-fuzz CPPFLAGS="-Werror -Wno-pass-failed $glib" &&
        step make_in build-fuzz CPPFLAGS=-Werror fuzz \
            FUZZ_OPTIONS='-seed=1 -runs=100000 -max_total_time=6'
}

run_stages() {
    local stage started
    # The sanitizers of GCC before 14 and Clang before 18 need fixed addresses where the kernel
    # randomises 32 bits of them, as Ubuntu's does. Containers may forbid that, and rarely need it.
    if setarch -R true 2>/dev/null; then launcher=(setarch -R); fi
    if [ $# = 0 ]; then
        set -- lint plain address
        # This uses the time that installing spends waiting. Whatever fails here fails again later.
        (configure_in build "$openvino" && make_in build CPPFLAGS=-Werror) &>/dev/null &
    fi
    install_test_tools
    wait
    for stage; do declare -F "stage_$stage" >/dev/null || die "there is no stage named $stage"; done
    for stage; do
        say "Stage: $stage"
        started=$SECONDS
        "stage_$stage" || true
        echo "The $stage stage took $((SECONDS - started)) s."
    done
    printf '\n%d passed, %d failed, %d skipped\n' $passed $failed $skipped
    [ $failed = 0 ]
}
