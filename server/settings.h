/* The daemon's settings; etc/crossfaced.conf explains each. */
#pragma once

#include "server/api/api.h"
#include "server/http/server.h"

typedef struct {
    char *db, *model, *network, *provider;
    char *key_file, *log_level, *search_kernel;
    size_t search_threads, max_staleness, database_timeout, audit_days;
    HttpSettings http;
    ApiSettings api;
} Settings;

void settings_init(Settings *settings);
void settings_clear(Settings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Settings, settings_clear)

/* Applies "name = value". An unknown name is an error. */
bool settings_assign(Settings *settings, const char *assignment, GError **error);

/* Errors name the file and the line. */
bool settings_read(Settings *settings, const char *path, GError **error);

/* Checks the settings together, and fills in those whose default depends on others. */
bool settings_complete(Settings *settings, GError **error);

/* As a configuration file, with a database URL left out, since it may hold a password. The
 * caller frees it. */
char *settings_show(const Settings *settings);
