/* The listening socket. */
#pragma once

#include "core/runtime/base/error.h"

/* A listening socket on "HOST:PORT" or "[IPV6]:PORT", or -1. Port 0 takes a free one. The caller
 * closes it. */
int listener_open(const char *address, bool loopback_only, GError **error);

/* "HOST:PORT" that the socket is bound to. The caller frees it. */
char *listener_address(int socket);
