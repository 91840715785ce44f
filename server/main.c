/* crossfaced. It starts in the order settings, socket, database, first key, HTTP, and stops in the
 * reverse. The main thread then only waits for a signal, drops slow connections and ends idle
 * loaders. */
#include "config.h"

#include "core/runtime/base/cores.h"
#include "core/runtime/image/loader/pool.h"
#include "core/runtime/linalg/matrix.h"
#include "core/runtime/search/index.h"
#include "server/api/dispatch.h"
#include "server/first_key.h"
#include "server/log.h"
#include "server/settings.h"
#include "server/store/postgres.h"

#include <locale.h>
#include <malloc.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

enum { EXIT_USAGE = 2, TICK_NANOSECONDS = 250000000 };

typedef struct {
    char *config, *db, *model, *listen, *restore;
    char **assignments;
    gboolean dry_run, new_admin_key, show_config, version;
} Options;

static void options_clear(Options *options) {
    char *texts[] = {options->config, options->db, options->model, options->listen,
                     options->restore};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(options->assignments);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool read_options(Options *options, int argc, char **argv, GError **error) {
    const GOptionEntry entries[] = {
        {"db", 0, 0, G_OPTION_ARG_FILENAME, &options->db,
         "A SQLite file, made if it is missing, or postgresql://...", "DATABASE"},
        {"model", 0, 0, G_OPTION_ARG_FILENAME, &options->model,
         "A model file, built-in or basic (default: the database's, at first built-in)", "MODEL"},
        {"listen", 0, 0, G_OPTION_ARG_FILENAME, &options->listen,
         "Where to listen (default: 127.0.0.1:8080)", "HOST:PORT"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &options->config,
         "Read settings from a file; options override it", "FILE"},
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->assignments,
         "Any setting of the configuration file", "NAME=VALUE"},
        {"show-config", 0, 0, G_OPTION_ARG_NONE, &options->show_config,
         "Check the settings, print them and exit", NULL},
        {"restore", 0, 0, G_OPTION_ARG_FILENAME, &options->restore,
         "Restore a backup into the database and exit", "FILE"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &options->dry_run,
         "With --restore: say what would change, and change nothing", NULL},
        {"new-admin-key", 0, 0, G_OPTION_ARG_NONE, &options->new_admin_key,
         "Add an admin key at this start, in place of a lost one", NULL},
        {"version", 0, 0, G_OPTION_ARG_NONE, &options->version, "Print the version and exit", NULL},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, "Matches faces across modalities, over HTTP.");
    g_option_context_add_main_entries(context, entries, NULL);
    return g_option_context_parse(context, &argc, &argv, error) &&
           (argc == 1 ||
            cf_fail(error, CF_ERROR_INVALID, "every argument needs an option; see --help")) &&
           (!options->dry_run || options->restore ||
            cf_fail(error, CF_ERROR_INVALID, "--dry-run goes with --restore"));
}

static void override(char **setting, const char *option) {
    if (option && *option) {
        g_free(*setting);
        *setting = g_strdup(option);
    }
}

static bool gather_settings(const Options *options, Settings *settings, GError **error) {
    if (options->config && !settings_read(settings, options->config, error))
        return false;
    for (char **assignment = options->assignments; assignment && *assignment; assignment++)
        if (!settings_assign(settings, *assignment, error))
            return blame(error, "--set");
    override(&settings->db, options->db);
    override(&settings->model, options->model);
    override(&settings->http.listen, options->listen);
    return settings_complete(settings, error) &&
           (cf_search_set_scanner(settings->search_kernel, error) || blame(error, "search_kernel"));
}

static void prepare_process(const Settings *settings) {
    for (LogLevel level = 0; level < LEVEL_COUNT; level++)
        if (g_str_equal(settings->log_level, LOG_LEVEL_NAMES[level]))
            log_set_level(level);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* a dump would hold faces and keys */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    /* The buffers of a usual picture are reused without page faults; larger ones are given back. */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
    mallopt(M_ARENA_MAX, (int)cf_core_count());
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error like a full disk */

    postgres_set_timeout((double)settings->database_timeout);
    cf_set_product_threads(1);
    cf_search_set_threads(settings->search_threads);
}

/* OpenBLAS starts threads before main() that block no signals, so a mask would not do. */
static _Atomic int stop_signal;

static void note_signal(int number) {
    stop_signal = number;
}

static void catch_stop_signals(void) {
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
}

static void log_event(bool warning, const char *message) {
    log_write(warning ? LEVEL_WARNING : LEVEL_INFO, "%s", message);
}

static Service *open_service(const Settings *settings, GError **error) {
    ServiceOptions options = {
        .database = settings->db,
        .model = settings->model,
        .network = settings->network,
        .provider = settings->provider,
        .max_staleness = (double)settings->max_staleness,
        .audit_days = (int)settings->audit_days,
        .backup_folder = settings->api.backup_folder,
        .log = log_event,
    };
    return service_open(&options, error);
}

/* At every start, since a migration or a restore gives keys this setting unasked. */
static void name_keys_untested_by_night(Service *service) {
    g_autoptr(GPtrArray) keys = key_list(service);
    for (size_t i = 0; i < keys->len; i++) {
        const Key *key = keys->pdata[i];
        if (key->live && !key->live_at_night && key_is_in_force(service, key->id))
            log_write(LEVEL_WARNING,
                      "the key \"%s\" has live_at_night=false: it tests no liveness by night",
                      key->name);
    }
}

static void announce(Service *service, const HttpServer *server) {
    g_autoptr(Engine) engine = service_engine(service);
    g_autoptr(GError) error = NULL;
    if (!cf_extractor_finder(engine->extractor, &error))
        log_write(LEVEL_WARNING, "every picture will need eye points: %s", error->message);
    g_clear_error(&error);
    if (!cf_loader_check(&error))
        log_write(LEVEL_WARNING, "%s", error->message);
    name_keys_untested_by_night(service);
    log_write(LEVEL_INFO, "crossfaced " PACKAGE_VERSION " has %zu templates of model %s (%s)",
              service_status(service).templates, engine->model->id, engine->model->method);
    log_write(LEVEL_INFO, "listening on %s", http_server_url(server));
    sd_notifyf(0, "READY=1\nSTATUS=Listening on %s", http_server_url(server));
}

static void wait_for_stop(HttpServer *server) {
    bool watched = sd_watchdog_enabled(0, NULL) > 0;
    while (!stop_signal) {
        nanosleep(&(struct timespec){.tv_nsec = TICK_NANOSECONDS}, NULL);
        http_server_tick(server);
        cf_loader_tidy();
        if (watched)
            sd_notify(0, "WATCHDOG=1");
    }
    sd_notify(0, "STOPPING=1");
    log_write(LEVEL_INFO, "stopping after %zu requests under way",
              http_server_load(server).requests);
}

static bool serve(const Settings *settings, bool new_admin_key, GError **error) {
    g_autoptr(HttpServer) server = http_server_open(&settings->http, error);
    g_autoptr(Service) service = server ? open_service(settings, error) : NULL;
    if (!service || !first_key_ensure(service, settings->key_file, new_admin_key, error))
        return false;
    g_autoptr(Api) api = api_new(service, server, &settings->api);
    HttpApplication application = api_application(api);
    catch_stop_signals();
    if (!http_server_start(server, &application, error))
        return false;
    announce(service, server);
    wait_for_stop(server);
    service_prepare_to_close(service);
    http_server_drain(server);
    return true;
}

static bool restore(const Settings *settings, const char *backup, GError **error) {
    Restored restored;
    if (!service_restore(settings->db, backup, &restored, error))
        return false;
    printf("Restored %zu subjects with %zu templates; left out %zu templates erased since.\n",
           restored.subjects, restored.templates, restored.left_out);
    return true;
}

static bool preview_restore(const Settings *settings, const char *backup, GError **error) {
    RestorePreview preview;
    if (!service_preview_restore(settings->db, backup, &preview, error))
        return false;
    printf("A restore would leave %zu templates. Nothing was changed.\n"
           "%10zu would be added: the database lacks them\n"
           "%10zu would be lost: the backup lacks them\n"
           "%10zu would get back an earlier subject, name or metadata\n"
           "%10zu in the backup would be left out: they have been erased since\n",
           preview.templates, preview.added, preview.lost, preview.reverted, preview.left_out);
    if (*preview.model_now && !g_str_equal(preview.model, preview.model_now))
        printf("The model would change from %s to %s.\n", preview.model_now, preview.model);
    return true;
}

static bool run(const Options *options, const Settings *settings, GError **error) {
    if (options->show_config) {
        g_autofree char *text = settings_show(settings);
        fputs(text, stdout);
        return true;
    }
    if (sodium_init() < 0)
        return cf_fail(error, CF_ERROR_IO, "libsodium cannot start");
    prepare_process(settings);
    if (options->restore)
        return (options->dry_run ? preview_restore : restore)(settings, options->restore, error);
    return serve(settings, options->new_admin_key, error);
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "");
    umask(0077);
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    g_auto(Settings) settings;
    settings_init(&settings);
    bool understood = read_options(&options, argc, argv, &error);
    if (understood && options.version) {
        puts("crossfaced " PACKAGE_VERSION);
        return EXIT_SUCCESS;
    }
    understood = understood && gather_settings(&options, &settings, &error);
    if (understood && run(&options, &settings, &error))
        return EXIT_SUCCESS;
    fprintf(stderr, "crossfaced: %s\n", error->message);
    return understood ? EXIT_FAILURE : EXIT_USAGE;
}
