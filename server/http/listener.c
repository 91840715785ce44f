#include "server/http/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

typedef struct addrinfo AddressList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressList, freeaddrinfo)

static AddressList *resolve(const char *address, GError **error) {
    const char *colon = strrchr(address, ':');
    if (!colon || colon == address ||
        !g_ascii_string_to_unsigned(colon + 1, 10, 0, G_MAXUINT16, NULL, NULL))
        return cf_fail_null(error, CF_ERROR_INVALID,
                            "listen: \"%s\" is not HOST:PORT, such as 127.0.0.1:8080", address);
    size_t brackets = address[0] == '[' && colon[-1] == ']';
    g_autofree char *host = g_strndup(address + brackets, colon - address - 2 * brackets);
    AddressList hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found = NULL;
    int failure = getaddrinfo(host, colon + 1, &hints, &found);
    if (failure)
        return cf_fail_null(error, CF_ERROR_INVALID, "listen: cannot resolve \"%s\": %s", host,
                            gai_strerror(failure));
    return found;
}

static bool is_loopback(const struct sockaddr *address) {
    if (address->sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

int listener_open(const char *address, bool loopback_only, GError **error) {
    g_autoptr(AddressList) place = resolve(address, error);
    if (!place)
        return -1;
    if (loopback_only && !is_loopback(place->ai_addr)) {
        cf_set_error(
            error, CF_ERROR_INVALID,
            "listen: %s is beyond loopback, where plain HTTP would expose keys and faces; "
            "set tls_certificate and tls_key, or allow_plain_http = true behind a TLS proxy",
            address);
        return -1;
    }
    int listener = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener >= 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, place->ai_addr, place->ai_addrlen) == 0 && listen(listener, SOMAXCONN) == 0)
        return listener;
    cf_set_error(error, CF_ERROR_IO, "cannot listen on %s: %s", address, g_strerror(errno));
    if (listener >= 0)
        close(listener);
    return -1;
}

char *listener_address(int socket) {
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(socket, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return g_strdup_printf(address.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}
