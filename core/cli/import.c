#include "core/cli/command.h"
#include "core/cli/terminal.h"
#include "core/cli/upload.h"
#include "core/runtime/base/file.h"
#include "core/trainer/data/source.h"

enum { MAX_JOBS = 256, MAX_KEY_FILE = 4096 };

static struct {
    char *url, *gallery, *modality, *key_file, *ca_file;
    gboolean metadata, largest, allow_plain;
    int jobs, patience;
} chosen = {.jobs = 8, .patience = 60};

static const GOptionEntry OPTIONS[] = {
    TEXT_OPTION("url", &chosen.url, "URL", "The daemon's address"),
    TEXT_OPTION("key-file", &chosen.key_file, "FILE", "The key; otherwise CROSSFACE_KEY holds it"),
    TEXT_OPTION("gallery", &chosen.gallery, "NAME", "The gallery to enrol in (default: default)"),
    TEXT_OPTION("modality", &chosen.modality, "NAME", "Of unlabelled pictures (default: photo)"),
    FLAG_OPTION("metadata", &chosen.metadata, "Store other columns as the subjects' metadata"),
    FLAG_OPTION("largest-face", &chosen.largest, "Take the largest of several faces, not refuse"),
    INT_OPTION("jobs", &chosen.jobs, "Requests at a time (default: 8)"),
    INT_OPTION("patience", &chosen.patience, "Seconds to wait for a busy daemon (default: 60)"),
    TEXT_OPTION("ca-file", &chosen.ca_file, "FILE", "The certificates to trust for https"),
    FLAG_OPTION("allow-plain-http", &chosen.allow_plain, "Allow http to another machine"),
    {0}};

static char *read_key(GError **error) {
    if (!chosen.key_file) {
        const char *key = g_getenv("CROSSFACE_KEY");
        return key && *key ? g_strstrip(g_strdup(key))
                           : cf_fail_null(error, CF_ERROR_INVALID,
                                          "give the key with --key-file, or in CROSSFACE_KEY");
    }
    g_autoptr(GBytes) bytes = cf_file_read(chosen.key_file, MAX_KEY_FILE, error);
    return bytes ? g_strstrip(g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)))
                 : NULL;
}

static bool check_options(GError **error) {
    if (!chosen.url)
        return cf_fail(error, CF_ERROR_INVALID, "name the daemon with --url URL");
    return (chosen.jobs >= 1 && chosen.jobs <= MAX_JOBS) ||
           cf_fail(error, CF_ERROR_INVALID, "--jobs is from 1 to %d", MAX_JOBS);
}

static cJSON *ask(Server *server, const char *path, long tolerated, GError **error) {
    g_autoptr(CURL) connection = server_connection(server);
    long status = 0;
    g_autoptr(cJSON) reply = server_call(server, connection, path, NULL, &status, error);
    if (reply && status != 200 && status != tolerated)
        return cf_fail_null(error, CF_ERROR_IO, "%s answered %ld: %s", server->url, status,
                            reply_message(reply));
    return g_steal_pointer(&reply);
}

static CfBands bands_of(const cJSON *model) {
    CfBands bands = {0};
    const cJSON *names = cJSON_GetObjectItemCaseSensitive(model, "bands"), *name = NULL;
    cJSON_ArrayForEach(name, names) {
        if (cJSON_IsString(name) && bands.count < CF_MAX_BANDS)
            bands.names[bands.count++] = name->valuestring;
    }
    return bands;
}

/* One error for a wrong modality, in place of a refusal for every picture. */
static bool check_modalities(const cJSON *model, const CfDataset *dataset, GError **error) {
    const cJSON *names = cJSON_GetObjectItemCaseSensitive(model, "modalities"), *name = NULL;
    for (unsigned i = 0; i < dataset->modalities->len; i++) {
        const char *wanted = dataset->modalities->pdata[i];
        bool known = false;
        cJSON_ArrayForEach(name, names) {
            known |= cJSON_IsString(name) && g_ascii_strcasecmp(name->valuestring, wanted) == 0;
        }
        if (known)
            continue;
        g_autofree char *list = cJSON_PrintUnformatted(names);
        return cf_fail(error, CF_ERROR_UNKNOWN_MODALITY,
                       "the daemon's model has no modality %s; it has %s", wanted,
                       list ? list : "none");
    }
    return true;
}

static bool choose_resumption(Upload *upload, GError **error) {
    g_autofree char *name = g_uri_escape_string(upload->gallery, NULL, false);
    g_autofree char *path = g_strconcat("/templates?limit=1&gallery=", name, NULL);
    g_autoptr(cJSON) page = ask(upload->server, path, 404, error);
    upload->resume = cJSON_GetArraySize(cJSON_GetObjectItemCaseSensitive(page, "templates")) > 0;
    return page;
}

static bool enrol_all(Server *server, const CfDataset *dataset, GError **error) {
    Upload upload = {.server = server,
                     .dataset = dataset,
                     .gallery = chosen.gallery ? chosen.gallery : "default",
                     .with_metadata = chosen.metadata,
                     .take_largest = chosen.largest};
    if (!choose_resumption(&upload, error))
        return false;
    bool whole = upload_run(&upload, chosen.jobs, error);
    print_line(stdout, "%zu enrolled, %zu already there, %zu refused, of %u.",
               (size_t)upload.enrolled, (size_t)upload.present, (size_t)upload.refused,
               dataset->items->len);
    fflush(stdout);
    if (!whole)
        g_prefix_error(error, "stopped early, and the same command will go on from there: ");
    return whole && (!upload.refused || cf_fail(error, CF_ERROR_INVALID, "not all were enrolled"));
}

static bool run(char **arguments, GError **error) {
    g_autofree char *key = check_options(error) ? read_key(error) : NULL;
    g_auto(Server) server = {.ca_file = chosen.ca_file, .patience = chosen.patience};
    if (!key || !server_open(&server, chosen.url, key, chosen.allow_plain, error))
        return false;
    g_autoptr(CfManifest) manifest =
        cf_manifest_open(arguments[0], chosen.modality ? chosen.modality : "photo", error);
    if (manifest && manifest->ambiguity && chosen.metadata)
        return cf_fail(error, CF_ERROR_INVALID, "%s, %s", manifest->source, manifest->ambiguity);
    g_autoptr(cJSON) model = manifest ? ask(&server, "/model", 200, error) : NULL;
    if (!model)
        return false;
    g_autoptr(CfDataset) dataset = cf_dataset_new(bands_of(model));
    return cf_dataset_add(dataset, g_steal_pointer(&manifest), 0, error) &&
           check_modalities(model, dataset, error) && enrol_all(&server, dataset, error);
}

const Command import_command = {
    .name = "import",
    .arguments = "MANIFEST|FOLDER --url URL",
    .summary = "Enrol many pictures through a running daemon.",
    .details = "It lists what is refused, and then exits with 1. Running it again sends only what\n"
               "the gallery does not have yet.\n",
    .options = {OPTIONS},
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run};
