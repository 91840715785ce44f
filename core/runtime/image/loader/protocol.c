#include "core/runtime/image/loader/protocol.h"

#include <errno.h>
#include <unistd.h>

bool cf_loader_send(int socket, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(send(socket, (const char *)data + done, size - done, MSG_NOSIGNAL));
        if (count <= 0)
            return false;
        done += count;
    }
    return true;
}

bool cf_loader_receive(int socket, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(recv(socket, (char *)data + done, size - done, 0));
        if (count <= 0)
            return false;
        done += count;
    }
    return true;
}
