#include "server/http/deadlines.h"

#include <sys/socket.h>

void deadlines_watch(Deadlines *deadlines, Deadline *deadline, int socket) {
    deadline->link = (GList){.data = deadline};
    deadline->socket = socket;
    pthread_mutex_lock(&deadlines->lock);
    g_queue_push_tail_link(&deadlines->watched, &deadline->link);
    pthread_mutex_unlock(&deadlines->lock);
}

void deadlines_forget(Deadlines *deadlines, Deadline *deadline) {
    pthread_mutex_lock(&deadlines->lock);
    g_queue_unlink(&deadlines->watched, &deadline->link);
    pthread_mutex_unlock(&deadlines->lock);
}

void deadlines_enforce(Deadlines *deadlines, const HttpApplication *application) {
    gint64 now = g_get_monotonic_time();
    pthread_mutex_lock(&deadlines->lock);
    for (GList *link = deadlines->watched.head; link; link = link->next) {
        Deadline *deadline = link->data;
        gint64 time = deadline->time, owner = deadline->owner;
        if ((time && time < now) || (owner && application->is_barred(owner, application->context)))
            shutdown(deadline->socket, SHUT_RDWR);
    }
    pthread_mutex_unlock(&deadlines->lock);
}

void deadline_set(Deadline *deadline, size_t seconds) {
    deadline->time = g_get_monotonic_time() + (gint64)seconds * G_USEC_PER_SEC;
}

void deadline_lift(Deadline *deadline) {
    deadline->time = 0;
}
