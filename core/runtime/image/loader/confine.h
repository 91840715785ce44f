#pragma once

#include <stdbool.h>

/* From now on, no thread of this process can open a file or socket, start a program or reach
 * another process. It keeps the descriptors that it has. False if the kernel has no seccomp
 * filters. */
bool cf_loader_confine(void);
