/* The life of one request. Its network thread owns it, except while the connection is suspended:
 * then a worker does, or nobody if it is idle until a tick, and resuming the connection hands it
 * back. */
#include "server/http/transfer.h"

#include <netdb.h>
#include <string.h>

enum {
    PROGRESS_BYTES = 64 << 10, /* must arrive in each `upload_seconds` */
    STREAM_BATCH = 4 << 20,    /* of a streamed body, given to a worker at once */
    LAST_BYTES = 256 << 10,    /* more than the library reads ahead */
    REPLY_BLOCK = 64 << 10,
    /* A client that is still sending sees a reset rather than an early reply. So up to this much
     * of a refused body is read and thrown away first. */
    DISCARD_LIMIT = 256 << 20,
};

typedef struct {
    Deadline deadline;
    char peer[HTTP_PEER_SIZE];
} Client;

typedef struct {
    HttpExchange exchange;
    ServerState *shared;
    struct MHD_Connection *connection;
    Client *client;
    Job job;
    bool begun, admitted, has_worked, body_ended;
    char *body;
    size_t capacity, announced, received, discarded;
    size_t batch_end; /* the size at which a streamed body next goes to a worker */
    size_t piece_sent;
    MemoryUse use;
    HttpPiece piece;
    char target[];
} Transfer;

static Client *client_new(ServerState *shared, struct MHD_Connection *connection) {
    Client *client = g_new0(Client, 1);
    getnameinfo(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
        sizeof(struct sockaddr_in6), client->peer, sizeof client->peer, NULL, 0, NI_NUMERICHOST);
    int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    deadline_set(&client->deadline, shared->settings->upload_seconds);
    deadlines_watch(&shared->deadlines, &client->deadline, socket);
    shared->connections++;
    return client;
}

void transfer_on_connection(void *context, struct MHD_Connection *connection, void **state,
                            enum MHD_ConnectionNotificationCode event) {
    ServerState *shared = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        *state = client_new(shared, connection);
        return;
    }
    Client *client = *state;
    deadlines_forget(&shared->deadlines, &client->deadline);
    shared->connections--;
    g_free(client);
}

/* The path and query of "http://host/path?query", the form that clients send to proxies. */
static const char *without_origin(const char *target) {
    if (g_ascii_strncasecmp(target, "http://", 7) != 0 &&
        g_ascii_strncasecmp(target, "https://", 8) != 0)
        return target;
    const char *host = strstr(target, "//") + 2;
    return host + strcspn(host, "/?");
}

/* Only here is the target still escaped; later, %2F has become a slash and %00 has cut it. */
void *transfer_on_target(void *context, const char *target, struct MHD_Connection *connection) {
    const char *local = without_origin(target);
    size_t size = strlen(local) + 2;
    Transfer *transfer = g_malloc0(sizeof *transfer + size);
    g_snprintf(transfer->target, size, "%s%s", local == target || *local == '/' ? "" : "/", local);
    transfer->shared = context;
    transfer->connection = connection;
    transfer->client =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    transfer->batch_end = STREAM_BATCH;
    return transfer;
}

static void expect_progress(Transfer *transfer) {
    deadline_set(&transfer->client->deadline, transfer->shared->settings->upload_seconds);
}

/* Lets the connection be dropped if its owner is barred, where that would free much memory. */
static void publish_owner(Transfer *transfer) {
    const MemoryUse *use = &transfer->use;
    transfer->client->deadline.owner = use->body + use->reply > MEMORY_SMALL ? use->owner : 0;
}

static void hold(Transfer *transfer, size_t body, size_t reply) {
    memory_set(transfer->shared->memory, &transfer->use, body, reply);
    publish_owner(transfer);
}

static void release_body(Transfer *transfer) {
    HttpRequest *request = &transfer->exchange.request;
    hold(transfer, 0, transfer->use.reply);
    g_clear_pointer(&transfer->body, g_free);
    request->body = "";
    request->body_size = transfer->capacity = 0;
}

static void refuse(Transfer *transfer, HttpRefusal reason) {
    release_body(transfer);
    transfer->shared->application.refuse(&transfer->exchange, reason);
}

static void hand_back(void *transfer) {
    MHD_resume_connection(((Transfer *)transfer)->connection);
}

static bool hand_to_worker(Transfer *transfer, void (*run)(void *transfer)) {
    Workers *lane = transfer->shared->lanes[transfer->exchange.intake.lane];
    if (!workers_reserve(lane, transfer->use.owner, transfer->has_worked))
        return false;
    transfer->has_worked = true;
    transfer->exchange.queued = g_get_monotonic_time();
    transfer->job =
        (Job){.run = run, .done = hand_back, .argument = transfer, .owner = transfer->use.owner};
    transfer->client->deadline.owner = 0;
    deadline_lift(&transfer->client->deadline);
    MHD_suspend_connection(transfer->connection);
    workers_push(lane, &transfer->job);
    return true;
}

static const void *reply_bytes(const HttpReply *reply, size_t *size) {
    *size = 0;
    return reply->body ? g_bytes_get_data(reply->body, size) : NULL;
}

/* A reply stays in memory for as long as its client takes to read it, so it counts too. */
static void charge_for_reply(Transfer *transfer) {
    size_t size;
    reply_bytes(&transfer->exchange.reply, &size);
    hold(transfer, transfer->use.body, size);
}

static void run_consume(void *argument) {
    Transfer *transfer = argument;
    HttpRequest *request = &transfer->exchange.request;
    size_t used = transfer->shared->application.consume(&transfer->exchange);
    request->body_size -= used;
    hold(transfer, request->body_size, 0);
    memmove(transfer->body, transfer->body + used, request->body_size);
    transfer->batch_end = request->body_size + STREAM_BATCH;
    if (transfer->exchange.reply.status)
        release_body(transfer);
    expect_progress(transfer);
}

static void run_respond(void *argument) {
    Transfer *transfer = argument;
    /* Asked again, since the owner's replies may have piled up while this one was queued. */
    if (transfer->exchange.intake.streamed ||
        memory_admits(transfer->shared->memory, transfer->use.owner))
        transfer->shared->application.respond(&transfer->exchange);
    else
        refuse(transfer, HTTP_MEMORY_FULL);
    if (!transfer->exchange.reply.status) {
        transfer->has_worked = false; /* it needs a place in the other lane's queue */
        return;
    }
    release_body(transfer);
    charge_for_reply(transfer);
}

static void run_produce(void *argument) {
    Transfer *transfer = argument;
    GBytes **piece = &transfer->exchange.reply.body;
    g_clear_pointer(piece, g_bytes_unref);
    transfer->piece_sent = 0;
    transfer->piece = transfer->shared->application.produce(&transfer->exchange, piece);
    charge_for_reply(transfer);
}

/* Under the queue's lock, so that a drain cannot miss it. */
static ssize_t suspend_until_tick(Transfer *transfer) {
    ServerState *shared = transfer->shared;
    pthread_mutex_lock(&shared->idle_lock);
    bool suspended = !shared->draining;
    if (suspended) {
        transfer->piece = HTTP_PIECE_MORE;
        MHD_suspend_connection(transfer->connection);
        g_ptr_array_add(shared->idle_streams, transfer->connection);
    }
    pthread_mutex_unlock(&shared->idle_lock);
    return suspended ? 0 : MHD_CONTENT_READER_END_OF_STREAM;
}

void transfer_wake_streams(ServerState *shared) {
    size_t count = 0;
    pthread_mutex_lock(&shared->idle_lock);
    g_autofree void **connections = g_ptr_array_steal(shared->idle_streams, &count);
    pthread_mutex_unlock(&shared->idle_lock);
    for (size_t i = 0; i < count; i++)
        MHD_resume_connection(connections[i]);
}

static ssize_t read_stream(void *argument, G_GNUC_UNUSED uint64_t position, char *out,
                           size_t room) {
    Transfer *transfer = argument;
    size_t size;
    const char *piece = reply_bytes(&transfer->exchange.reply, &size);
    size_t count = MIN(room, size - transfer->piece_sent);
    if (count) {
        memcpy(out, piece + transfer->piece_sent, count);
        transfer->piece_sent += count;
        return (ssize_t)count;
    }
    if (transfer->piece == HTTP_PIECE_LAST)
        return MHD_CONTENT_READER_END_OF_STREAM;
    if (transfer->piece == HTTP_PIECE_LATER)
        return suspend_until_tick(transfer);
    /* An error leaves out the closing chunk, so the client knows that the reply is cut short. */
    bool goes_on = transfer->piece == HTTP_PIECE_MORE && hand_to_worker(transfer, run_produce);
    return goes_on ? 0 : MHD_CONTENT_READER_END_WITH_ERROR;
}

static struct MHD_Response *create_response(Transfer *transfer) {
    const HttpReply *reply = &transfer->exchange.reply;
    if (reply->streamed)
        return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, REPLY_BLOCK, read_stream,
                                                 transfer, NULL);
    size_t size;
    const void *data = reply_bytes(reply, &size);
    return MHD_create_response_from_buffer(size, (void *)data, MHD_RESPMEM_PERSISTENT);
}

static enum MHD_Result send_reply(Transfer *transfer) {
    const HttpReply *reply = &transfer->exchange.reply;
    struct MHD_Response *response = create_response(transfer);
    if (!response)
        return MHD_NO;
    if (reply->type)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, reply->type);
    for (int i = 0; i < reply->header_count; i++)
        MHD_add_response_header(response, reply->headers[i].name, reply->headers[i].value);
    if (transfer->shared->draining)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    deadline_lift(&transfer->client->deadline);
    enum MHD_Result queued = MHD_queue_response(transfer->connection, reply->status, response);
    MHD_destroy_response(response);
    return queued;
}

static const char *header(const Transfer *transfer, const char *name) {
    return MHD_lookup_connection_value(transfer->connection, MHD_HEADER_KIND, name);
}

static void read_headers(Transfer *transfer, const char *method) {
    transfer->exchange.request = (HttpRequest){
        .method = method,
        .target = transfer->target,
        .authorization = header(transfer, MHD_HTTP_HEADER_AUTHORIZATION),
        .content_type = header(transfer, MHD_HTTP_HEADER_CONTENT_TYPE),
        .content_encoding = header(transfer, MHD_HTTP_HEADER_CONTENT_ENCODING),
        .api_key = header(transfer, "X-Api-Key"),
        .last_event_id = header(transfer, "Last-Event-ID"),
        .origin = header(transfer, MHD_HTTP_HEADER_ORIGIN),
        .peer = transfer->client->peer,
        .body = "",
    };
    const char *length = header(transfer, MHD_HTTP_HEADER_CONTENT_LENGTH);
    transfer->announced = length ? g_ascii_strtoull(length, NULL, 10) : 0;
}

static enum MHD_Result begin(Transfer *transfer, const char *method) {
    ServerState *shared = transfer->shared;
    HttpExchange *exchange = &transfer->exchange;
    read_headers(transfer, method);
    expect_progress(transfer);
    transfer->begun = true;
    shared->requests++; /* before `draining` is read, so that a drain cannot miss it */
    shared->application.admit(exchange, shared->application.context);
    transfer->use.owner = exchange->intake.owner;
    if (shared->draining)
        refuse(transfer, HTTP_STOPPING);
    if (!exchange->reply.status && !exchange->intake.streamed &&
        transfer->announced > exchange->intake.body_limit)
        refuse(transfer, HTTP_BODY_TOO_LARGE);
    if (!exchange->reply.status && !memory_admits(shared->memory, exchange->intake.owner))
        refuse(transfer, HTTP_MEMORY_FULL);
    transfer->admitted = !exchange->reply.status;
    shared->requests -= !transfer->admitted;
    bool skip_body =
        header(transfer, MHD_HTTP_HEADER_EXPECT) || transfer->announced > DISCARD_LIMIT;
    return exchange->reply.status && skip_body ? send_reply(transfer) : MHD_YES;
}

/* Pages that are allocated ahead cost nothing until bytes arrive in them. */
static bool make_room(Transfer *transfer, size_t size) {
    if (size <= transfer->capacity)
        return true;
    const HttpIntake *intake = &transfer->exchange.intake;
    size_t expected = MIN(transfer->announced, intake->streamed ? 2 * STREAM_BATCH : SIZE_MAX);
    size_t capacity = MIN(size <= expected ? expected : 2 * size, intake->body_limit);
    char *body = g_try_realloc(transfer->body, capacity);
    if (!body)
        return false;
    transfer->exchange.request.body = transfer->body = body;
    transfer->capacity = capacity;
    return true;
}

static void append(Transfer *transfer, const char *data, size_t size) {
    ServerState *shared = transfer->shared;
    HttpRequest *request = &transfer->exchange.request;
    if (request->body_size + size > transfer->exchange.intake.body_limit) {
        refuse(transfer, HTTP_BODY_TOO_LARGE);
    } else if (!memory_grow(shared->memory, &transfer->use, size) ||
               !make_room(transfer, request->body_size + size)) {
        refuse(transfer, HTTP_MEMORY_FULL);
    } else {
        memcpy(transfer->body + request->body_size, data, size);
        request->body_size += size;
        publish_owner(transfer);
    }
}

static bool batch_is_ready(const Transfer *transfer, size_t arriving) {
    const HttpExchange *exchange = &transfer->exchange;
    size_t held = exchange->request.body_size;
    bool has_news = held + STREAM_BATCH > transfer->batch_end;
    /* No pause just before the end, for the same reason as in transfer_on_request(). */
    bool nearly_done = transfer->announced && transfer->announced - transfer->received < LAST_BYTES;
    size_t end = nearly_done ? SIZE_MAX : transfer->batch_end;
    return exchange->intake.streamed && has_news &&
           held + arriving > MIN(end, exchange->intake.body_limit);
}

static enum MHD_Result receive(Transfer *transfer, const char *data, size_t *size) {
    if (batch_is_ready(transfer, *size)) {
        /* `data` is left unread, or the library would go on to the next chunk while suspended. */
        if (hand_to_worker(transfer, run_consume))
            return MHD_YES;
        refuse(transfer, HTTP_QUEUE_FULL);
    }
    if (transfer->exchange.reply.status)
        transfer->discarded += *size;
    else
        append(transfer, data, *size);
    if (transfer->received % PROGRESS_BYTES + *size >= PROGRESS_BYTES)
        expect_progress(transfer);
    transfer->received += *size;
    *size = 0;
    /* A stream that was under way is read to its end, since its reply says how far it got. */
    return transfer->discarded <= DISCARD_LIMIT || transfer->has_worked ? MHD_YES : MHD_NO;
}

enum MHD_Result transfer_on_request(G_GNUC_UNUSED void *context,
                                    G_GNUC_UNUSED struct MHD_Connection *connection,
                                    G_GNUC_UNUSED const char *path, const char *method,
                                    G_GNUC_UNUSED const char *version, const char *upload,
                                    size_t *upload_size, void **state) {
    Transfer *transfer = *state;
    if (!transfer->begun)
        return begin(transfer, method);
    if (*upload_size)
        return receive(transfer, upload, upload_size);
    if (!transfer->exchange.reply.status) {
        /* The library reads once more after a resume, and takes the end of the stream from a client
         * that has closed its sending half for an abort. After one idle call it reads no more. */
        bool first_call = !transfer->body_ended;
        transfer->body_ended = true;
        if (first_call || hand_to_worker(transfer, run_respond))
            return MHD_YES;
        refuse(transfer, HTTP_QUEUE_FULL);
    }
    return send_reply(transfer);
}

void transfer_on_end(void *context, G_GNUC_UNUSED struct MHD_Connection *connection, void **state,
                     enum MHD_RequestTerminationCode ending) {
    ServerState *shared = context;
    Transfer *transfer = g_steal_pointer(state);
    if (!transfer)
        return;
    if (transfer->begun)
        shared->application.finish(&transfer->exchange,
                                   ending == MHD_REQUEST_TERMINATED_COMPLETED_OK);
    shared->requests -= transfer->admitted;
    deadline_set(&transfer->client->deadline, shared->settings->idle_seconds);
    release_body(transfer);
    hold(transfer, 0, 0);
    http_reply_clear(&transfer->exchange.reply);
    g_free(transfer);
}
