#include "core/runtime/image/loader/protocol.h"

#include <errno.h>

/* Of a send() or recv(): counts its bytes, and says whether the other side may still be there. */
static bool advance(ssize_t count, size_t *done) {
    *done += MAX(count, 0);
    return count > 0 || (count < 0 && (errno == EINTR || errno == EAGAIN));
}

bool cf_loader_send(int socket, const void *data, size_t size, CfDeadline deadline) {
    for (size_t done = 0; done < size;)
        if (!cf_deadline_check(deadline, NULL) ||
            !advance(send(socket, (const char *)data + done, size - done, MSG_NOSIGNAL), &done))
            return false;
    return true;
}

bool cf_loader_receive(int socket, void *data, size_t size, CfDeadline deadline) {
    for (size_t done = 0; done < size;)
        if (!cf_deadline_check(deadline, NULL) ||
            !advance(recv(socket, (char *)data + done, size - done, 0), &done))
            return false;
    return true;
}
