#include "core/runtime/base/cores.h"

#include <glib.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

/* It fails only on a machine with more cores than a set holds. */
static bool allowed_cores(cpu_set_t *allowed) {
    return sched_getaffinity(getpid(), sizeof *allowed, allowed) == 0;
}

size_t cf_cores_in_quota(const char *cpu_max) {
    char *rest = NULL;
    size_t quota = g_ascii_strtoull(cpu_max, &rest, 10), period = g_ascii_strtoull(rest, NULL, 10);
    return quota && period ? (quota + period - 1) / period : SIZE_MAX;
}

/* A container with a quota still sees all of its host's cores. */
static size_t quota_cores(void) {
    g_autofree char *groups = NULL;
    g_autofree char *cpu_max = NULL;
    if (!g_file_get_contents("/proc/self/cgroup", &groups, NULL, NULL) ||
        !g_str_has_prefix(groups, "0::"))
        return SIZE_MAX;
    g_autofree char *path =
        g_build_filename("/sys/fs/cgroup", g_strchomp(groups + strlen("0::")), "cpu.max", NULL);
    return g_file_get_contents(path, &cpu_max, NULL, NULL) ? cf_cores_in_quota(cpu_max) : SIZE_MAX;
}

size_t cf_core_count(void) {
    static atomic_size_t cores;
    if (!cores) {
        cpu_set_t allowed;
        size_t in_mask = allowed_cores(&allowed) ? CPU_COUNT(&allowed) : CPU_SETSIZE;
        size_t in_quota = quota_cores();
        cores = MIN(in_mask, in_quota);
    }
    return cores;
}

void cf_thread_avoid_own_core(CfSteeredThread *thread) {
    cpu_set_t allowed;
    int core = sched_getcpu();
    if (core + 1 == thread->avoided || core < 0 || !allowed_cores(&allowed))
        return;
    CPU_CLR(core, &allowed);
    pthread_setaffinity_np(thread->id, sizeof allowed, &allowed);
    thread->avoided = core + 1;
}
