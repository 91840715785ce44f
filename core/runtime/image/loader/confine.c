/* Only the system calls below are let through. The rest fail as if the kernel lacked them, which
 * libraries cope with: Poppler draws a page without the system's fonts, and glibc uses clone() for
 * clone3(), whose flags a filter cannot read.
 *
 * sched_getaffinity() is left out on purpose. Codecs start a thread for each processor that they
 * see, and on a large host those stacks alone would pass the limit on memory. */
#include "core/runtime/image/loader/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sched.h>
#include <seccomp.h>
#include <unistd.h>

/* clang-format off */
static const char *const HARMLESS[] = {
    /* Descriptors that it has, and files in memory. */
    "close", "dup", "fstat", "lseek", "memfd_create", "pread64", "pwrite64", "read", "readv",
    "recvfrom", "sendto", "write", "writev",
    /* Memory. */
    "brk", "madvise", "mmap", "mprotect", "mremap", "munmap", "sysinfo",
    /* Threads and signals. */
    "exit", "exit_group", "futex", "getpid", "gettid", "restart_syscall", "rseq", "rt_sigaction",
    "rt_sigprocmask", "rt_sigreturn", "sched_yield", "set_robust_list", "sigaltstack",
    /* Time and chance. */
    "alarm", "clock_gettime", "clock_nanosleep", "getrandom", "gettimeofday", "nanosleep", "setitimer",
};
/* clang-format on */

/* A call, and what one of its arguments must be. */
typedef struct {
    const char *name;
    struct scmp_arg_cmp condition;
} Conditional;

/* A call that this architecture lacks is passed over. */
static bool allow(scmp_filter_ctx filter, const char *name, const struct scmp_arg_cmp *condition) {
    return seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(name),
                                  condition != NULL, condition) == 0;
}

static bool add_rules(scmp_filter_ctx filter) {
    const Conditional conditionals[] = {
        {"clone", SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD)},
        {"tgkill", SCMP_A0(SCMP_CMP_EQ, getpid())},          /* abort() */
        {"prlimit64", SCMP_A0(SCMP_CMP_EQ, 0)},              /* its own limits */
        {"newfstatat", SCMP_A3(SCMP_CMP_EQ, AT_EMPTY_PATH)}, /* fstat() */
    };
    bool added = true;
    for (size_t i = 0; i < G_N_ELEMENTS(HARMLESS); i++)
        added &= allow(filter, HARMLESS[i], NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(conditionals); i++)
        added &= allow(filter, conditionals[i].name, &conditionals[i].condition);
    return added;
}

bool cf_loader_confine(void) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    bool confined = filter && seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, true) == 0 &&
                    add_rules(filter) && seccomp_load(filter) == 0;
    seccomp_release(filter);
    return confined;
}
