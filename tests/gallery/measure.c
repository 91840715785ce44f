/* Not a test: times the galleries without HTTP, for `make bench-storage`. The environment gives
 * TEMPLATES (1000000), DIMENSION (128) and DATABASE (sqlite or postgresql; both by default).
 * CLOCK=cpu counts this process's processor time instead, for tuning on a busy machine. */
#include "core/runtime/model/layout.h"
#include "tests/gallery/fixture.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>

enum { BATCH = 4000, NAME_SIZE = 48, REPEATS = 200 };

typedef struct {
    const char *database;
    Service *service;
    Engine *engine;
    size_t templates, dimension;
    atomic_bool stop;
} Bench;

/* Unlike assert_ok(), it costs nothing when all is well. */
#define must(call)                                                                                 \
    do {                                                                                           \
        g_autoptr(GError) error = NULL;                                                            \
        if (!(call))                                                                               \
            ck_abort_msg("%s: %s", #call, error->message);                                         \
    } while (0)

static double now(void) {
    struct timespec time;
    clock_gettime(g_strcmp0(g_getenv("CLOCK"), "cpu") ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID,
                  &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void print_row(const char *what, double value, const char *unit) {
    printf("%-52s %12.*f %s\n", what, value < 1000 ? 3 : 0, value, unit);
    fflush(stdout);
}

static size_t setting(const char *name, size_t usual) {
    return g_getenv(name) ? g_ascii_strtoull(g_getenv(name), NULL, 10) : usual;
}

static uint64_t mixed(uint64_t x) {
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

static void fill(float *values, size_t dimension, size_t seed) {
    for (size_t i = 0; i < dimension; i++)
        values[i] = (float)(int32_t)mixed(seed * dimension + i + 1);
}

/* In no order, as real names are. */
static void name_of(size_t seed, char name[NAME_SIZE]) {
    g_snprintf(name, NAME_SIZE, "subject-%012llx", (unsigned long long)(mixed(seed) >> 16));
}

/* Returns the seconds that the service took. */
static double import(const Bench *bench, size_t first, size_t count) {
    g_autofree float *values = g_new(float, count * bench->dimension);
    g_autofree Record *records = g_new(Record, count);
    g_autofree char *texts = g_malloc(2 * count * NAME_SIZE);
    for (size_t i = 0; i < count; i++) {
        char *name = texts + 2 * i * NAME_SIZE, *metadata = name + NAME_SIZE;
        name_of(first + i, name);
        g_snprintf(metadata, NAME_SIZE, "{\"site\":%d}", (int)(mixed(first + i) % 100));
        fill(values + i * bench->dimension, bench->dimension, first + i);
        records[i] = (Record){
            .subject = name, .metadata = metadata, .embedding = values + i * bench->dimension};
    }
    double start = now();
    must(record_import(bench->service, &(Destination){bench->engine, MAIN, false}, records, count,
                       &(Imported){0}, NULL, &error));
    return now() - start;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_spread(const char *what, double seconds[REPEATS]) {
    qsort(seconds, REPEATS, sizeof *seconds, by_value);
    g_autofree char *unit = g_strdup_printf("ms (p99 %.3f)", 1e3 * seconds[REPEATS * 99 / 100]);
    print_row(what, 1e3 * seconds[REPEATS / 2], unit);
}

static double search(const Bench *bench, size_t seed, const char *filter) {
    g_autofree float *probe = g_new(float, bench->dimension);
    fill(probe, bench->dimension, seed);
    Search query = {bench->engine, MAIN, probe, 10, filter};
    g_auto(CfFound) found = {0};
    double start = now();
    must(search_gallery(bench->service, &query, &found, &error));
    return now() - start;
}

static void time_searches(const Bench *bench, const char *what, const char *filter) {
    double seconds[REPEATS];
    for (size_t i = 0; i < REPEATS; i++)
        seconds[i] = search(bench, i, filter);
    print_spread(what, seconds);
}

static void *keep_enrolling(void *context) {
    Bench *bench = context;
    for (size_t seed = 3 * bench->templates; !bench->stop; seed++) {
        import(bench, seed, 1);
        g_usleep(2000);
    }
    return NULL;
}

static void measure_searches(Bench *bench) {
    const char *half = "{\"site\":{\"lt\":50}}";
    time_searches(bench, "search, top 10", NULL);
    print_row("first search with a filter that passes 1%", 1e3 * search(bench, 0, "{\"site\":7}"),
              "ms");
    print_row("first search with a filter that passes 50%", 1e3 * search(bench, 0, half), "ms");
    time_searches(bench, "later searches with it", half);
    pthread_t thread;
    pthread_create(&thread, NULL, keep_enrolling, bench);
    time_searches(bench, "search while enrolments stream in", NULL);
    time_searches(bench, "the same with the filter", half);
    bench->stop = true;
    pthread_join(thread, NULL);
}

static double time_list(const Bench *bench, SubjectQuery query) {
    double start = now();
    g_autoptr(GPtrArray) subjects = NULL;
    must(subjects = subject_list(bench->service, MAIN, &query, &error));
    return now() - start;
}

static void measure_upkeep(const Bench *bench) {
    double enrolments[REPEATS], erasures[REPEATS], lists[REPEATS];
    for (size_t i = 0; i < REPEATS; i++) {
        char name[NAME_SIZE];
        name_of(i, name);
        enrolments[i] = import(bench, bench->templates + i, 1);
        lists[i] = time_list(bench, (SubjectQuery){.after = name, .limit = 100});
        double start = now();
        must(subject_erase(bench->service, MAIN, name, NULL, NULL, &error));
        erasures[i] = now() - start;
    }
    print_spread("enrol one", enrolments);
    print_spread("erase one", erasures);
    print_spread("list 100 subjects", lists);
    print_row("look for part of a name that nobody has",
              1e3 * time_list(bench, (SubjectQuery){.contains = "nobody", .limit = 100}), "ms");
}

static void ignore_record(G_GNUC_UNUSED const Record *record, G_GNUC_UNUSED void *context) {
}

static void measure_copies(const Bench *bench) {
    double start = now();
    for (Export export = {0}; !export.done;)
        must(export_page(bench->service, bench->engine, MAIN, &export, 1000, ignore_record, NULL,
                         &error));
    print_row("export", (double)bench->templates / (now() - start), "a second");
    const char *backup = test_scratch_path("backup");
    start = now();
    must(service_backup(bench->service, backup, &error));
    print_row("backup", now() - start, "s");
    struct stat status;
    stat(backup, &status);
    print_row("size of the backup", (double)status.st_size / 1e6, "MB");
    remove(backup);
}

static void wait_for(Service *service, size_t templates) {
    while (service_status(service).templates != templates)
        g_usleep(50);
}

static void measure_propagation(const Bench *bench) {
    g_autoptr(Service) other = open_stored(bench->database);
    size_t templates = service_status(other).templates;
    double seconds[REPEATS];
    for (size_t i = 0; i < REPEATS; i++) {
        double start = now();
        import(bench, 2 * bench->templates + i, 1);
        wait_for(other, ++templates);
        seconds[i] = now() - start;
    }
    print_spread("from an enrolment's start to another daemon's index", seconds);
}

static void reopen(Bench *bench, const char *model, const char *what) {
    engine_unref(bench->engine);
    service_close(bench->service);
    double start = now();
    must(bench->service = try_open(bench->database, model, &error));
    print_row(what, now() - start, "s");
    bench->engine = service_engine(bench->service);
}

static const char *model_of(size_t dimension) {
    g_autoptr(CfModel) plain = plain_model(FIRST_SIDE);
    g_autoptr(CfModel) model = cf_model_new("bench", &plain->recipe);
    CfProjection projection = {.inputs = DIMENSION, .weights = cf_matrix_new(dimension, DIMENSION)};
    cf_model_add_modality(model, "photo", &projection);
    must(cf_model_seal(model, &error));
    return model_path(model);
}

START_TEST(measure) {
    Bench bench = {.database = test_database(_i),
                   .templates = setting("TEMPLATES", 1000000),
                   .dimension = setting("DIMENSION", 128)};
    printf("\n%s, %zu templates of %zu values\n", _i ? "PostgreSQL" : "SQLite", bench.templates,
           bench.dimension);
    reopen(&bench, model_of(bench.dimension), "open a new database");
    double seconds = 0;
    for (size_t first = 0; first < bench.templates; first += BATCH)
        seconds += import(&bench, first, MIN(BATCH, bench.templates - first));
    print_row("import", (double)bench.templates / seconds, "a second");
    reopen(&bench, NULL, "open it again, or catch up from nothing");
    measure_searches(&bench);
    measure_upkeep(&bench);
    measure_copies(&bench);
    if (_i == TEST_POSTGRES)
        measure_propagation(&bench);
    double start = now();
    must(gallery_delete(bench.service, MAIN, NULL, &error));
    print_row("erase the gallery", now() - start, "s");
    engine_unref(bench.engine);
    service_close(bench.service);
}
END_TEST

void add_tests(TCase *tests) {
    const char *only = g_getenv("DATABASE");
    g_setenv("TEST_POSTGRES_FSYNC", "on", true);
    tcase_set_timeout(tests, 0);
    tcase_add_loop_test(tests, measure, g_strcmp0(only, "postgresql") == 0,
                        g_strcmp0(only, "sqlite") == 0 ? TEST_POSTGRES : test_databases());
}
