#include "core/cli/terminal.h"

#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>

enum { REDRAW_MICROSECONDS = 100000, LOG_MICROSECONDS = 5000000 };

static struct {
    pthread_mutex_t lock;
    int64_t shown_at;
    bool on_screen;
    const char *stage; /* and when it was first reported, and how far it was then */
    int64_t started_at;
    size_t done_at_start;
} status = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void erase_progress(void) {
    if (status.on_screen)
        fputs("\r\033[K", stderr);
    status.on_screen = false;
}

/* At the stage's pace so far; empty until there is one. */
static char *time_left(size_t done, size_t total, int64_t now) {
    if (done <= status.done_at_start || now - status.started_at < G_USEC_PER_SEC)
        return g_strdup("");
    double pace = (double)(now - status.started_at) / (double)(done - status.done_at_start);
    long seconds = 1 + (long)(pace * (double)(total - done) / G_USEC_PER_SEC);
    return g_strdup_printf(", %ld:%02ld left", seconds / 60, seconds % 60);
}

static void show_progress(const char *stage, size_t done, size_t total,
                          G_GNUC_UNUSED void *context) {
    pthread_mutex_lock(&status.lock);
    int64_t now = g_get_monotonic_time();
    if (!status.shown_at)
        status.shown_at = now;
    if (stage != status.stage) {
        status.stage = stage;
        status.started_at = now;
        status.done_at_start = done;
    }
    if (done >= total) {
        status.stage = NULL;
        erase_progress();
    } else if (now - status.shown_at >= REDRAW_MICROSECONDS) {
        bool live = isatty(STDERR_FILENO);
        if (live || now - status.shown_at >= LOG_MICROSECONDS) {
            erase_progress();
            g_autofree char *left = time_left(done, total, now);
            fprintf(stderr, "%s: %zu of %zu (%zu%%)%s%s", stage, done, total, 100 * done / total,
                    left, live ? "" : "\n");
            status.on_screen = live;
            status.shown_at = now;
        }
    }
    pthread_mutex_unlock(&status.lock);
}

const CfProgress terminal_progress = {show_progress, NULL};

void print_line(FILE *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text = g_utf8_make_valid(raw, -1);
    for (char *at = text; *at; at = g_utf8_next_char(at))
        if (g_unichar_iscntrl(g_utf8_get_char(at)))
            memset(at, '?', g_utf8_next_char(at) - at);
    pthread_mutex_lock(&status.lock);
    erase_progress();
    fprintf(out, "%s\n", text);
    pthread_mutex_unlock(&status.lock);
}

void print_json(const cJSON *json) {
    g_autofree char *text = cJSON_Print(json);
    puts(text);
}

Table *table_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

void table_row(Table *table) {
    g_ptr_array_add(table, g_ptr_array_new_with_free_func(g_free));
}

void table_cell(Table *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(table->pdata[table->len - 1], g_utf8_make_valid(text, -1));
}

Table *table_titled(const char *const *titles) {
    Table *table = table_new();
    table_row(table);
    for (; *titles; titles++)
        table_cell(table, "%s", *titles);
    return table;
}

static long cell_width(const GPtrArray *row, unsigned column) {
    return column < row->len ? g_utf8_strlen(row->pdata[column], -1) : 0;
}

static int padding(const Table *table, const GPtrArray *row, unsigned column) {
    long widest = 0;
    for (unsigned i = 0; i < table->len; i++)
        widest = MAX(widest, cell_width(table->pdata[i], column));
    return (int)(widest - cell_width(row, column));
}

void table_finish(Table *table) {
    for (unsigned i = 0; i < table->len; i++) {
        const GPtrArray *row = table->pdata[i];
        g_autoptr(GString) line = g_string_new(NULL);
        for (unsigned column = 0; column < row->len; column++) {
            const char *text = row->pdata[column];
            if (column == 0)
                g_string_append_printf(line, "%s%*s", text, padding(table, row, 0), "");
            else
                g_string_append_printf(line, "%*s%s", 2 + padding(table, row, column), "", text);
        }
        print_line(stdout, "%s", g_strchomp(line->str));
    }
    g_ptr_array_unref(table);
}
