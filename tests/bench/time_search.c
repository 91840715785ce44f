/* Times the index on one thread, as search_peer.py times the peers.
 *
 * Usage: time_search VECTORS QUERIES DIMENSION
 * The files hold float32 rows. Each line of input names a scanner, or `best`, and the number of
 * queries to a call. The answer is a line of JSON, null if that scanner does not run here. */
#include "core/runtime/base/json.h"
#include "core/runtime/base/parallel.h"
#include "core/runtime/search/index.h"
#include "core/runtime/search/scanner.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { TOP_K = 10, QUERIES = 64, SLICE = 1024 };
#define LEAST_SECONDS 0.1

typedef struct {
    const float *vectors, *queries;
    size_t count, dimension, fetched;
    CfIndex *index;
    CfHit hits[QUERIES][TOP_K];
} Bench;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void require(bool holds, const char *what) {
    if (holds)
        return;
    fprintf(stderr, "time_search: %s\n", what);
    exit(EXIT_FAILURE);
}

static void add_slice(size_t slice, void *context) {
    Bench *bench = context;
    size_t count = MIN(SLICE, bench->count - slice * SLICE), size = cf_code_size(bench->dimension);
    g_autofree uint8_t *codes = g_malloc(count * size);
    CfEntry entries[SLICE];
    for (size_t i = 0, row = slice * SLICE; i < count; i++, row++) {
        entries[i] = (CfEntry){.id = row, .subject = row};
        require(cf_code_encode(bench->vectors + row * bench->dimension, bench->dimension,
                               codes + i * size),
                "a vector is zero");
    }
    require(cf_index_add(bench->index, entries, codes, count, NULL), "out of memory");
}

static bool fetch(const int64_t *ids, size_t count, float *values, bool *found, void *context,
                  G_GNUC_UNUSED GError **error) {
    Bench *bench = context;
    for (size_t i = 0; i < count; i++) {
        memcpy(values + i * bench->dimension, bench->vectors + ids[i] * bench->dimension,
               bench->dimension * sizeof *values);
        found[i] = true;
    }
    bench->fetched += count;
    return true;
}

static double time_call(Bench *bench, size_t first, size_t count) {
    CfSearch searches[QUERIES];
    for (size_t i = 0; i < count; i++)
        searches[i] = (CfSearch){.values = bench->queries + (first + i) * bench->dimension,
                                 .top_k = TOP_K,
                                 .hits = bench->hits[first + i]};
    double start = now();
    require(cf_index_search(bench->index, searches, count, (CfSource){fetch, bench}, NULL),
            "a search failed");
    return now() - start;
}

/* Seconds a call, in the best pass through the queries. */
static double time_calls(Bench *bench, size_t per_call) {
    double best = INFINITY, start = now();
    do {
        double total = 0;
        bench->fetched = 0;
        for (size_t first = 0; first < QUERIES; first += per_call)
            total += time_call(bench, first, per_call);
        best = MIN(best, total * per_call / QUERIES);
    } while (now() - start < LEAST_SECONDS);
    return best;
}

static void report(Bench *bench, size_t per_call) {
    g_autoptr(cJSON) line = cJSON_CreateObject();
    cJSON_AddStringToObject(line, "name", cf_search_scanner()->name);
    cJSON_AddNumberToObject(line, "seconds", time_calls(bench, per_call));
    cJSON_AddNumberToObject(line, "fetched", (double)bench->fetched / QUERIES);
    cJSON *found = cJSON_AddArrayToObject(line, "found");
    for (size_t query = 0; query < QUERIES; query++)
        for (size_t rank = 0; rank < TOP_K; rank++)
            cJSON_AddItemToArray(found, cJSON_CreateNumber(bench->hits[query][rank].id));
    g_autofree char *text = cJSON_PrintUnformatted(line);
    puts(text);
}

static void answer_requests(Bench *bench) {
    for (char line[64]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        g_auto(GStrv) words = g_strsplit(line, " ", 2);
        size_t per_call = g_strv_length(words) == 2 ? strtoul(words[1], NULL, 10) : 0;
        require(per_call == 1 || per_call == QUERIES, "a call takes 1 query or 64");
        if (cf_search_set_scanner(g_str_equal(words[0], "best") ? NULL : words[0], NULL))
            report(bench, per_call);
        else
            puts("null");
    }
}

int main(int argc, char **argv) {
    require(argc == 4, "usage: time_search VECTORS QUERIES DIMENSION");
    g_autoptr(GMappedFile) vectors = g_mapped_file_new(argv[1], false, NULL);
    g_autoptr(GMappedFile) queries = g_mapped_file_new(argv[2], false, NULL);
    size_t dimension = strtoul(argv[3], NULL, 10), row_bytes = dimension * sizeof(float);
    require(vectors && queries && dimension &&
                g_mapped_file_get_length(queries) == QUERIES * row_bytes,
            "cannot read the vectors and 64 queries");
    g_autoptr(CfIndex) index = cf_index_new(dimension);
    Bench bench = {.vectors = (const float *)g_mapped_file_get_contents(vectors),
                   .queries = (const float *)g_mapped_file_get_contents(queries),
                   .count = g_mapped_file_get_length(vectors) / row_bytes,
                   .dimension = dimension,
                   .index = index};
    cf_parallel_for((bench.count + SLICE - 1) / SLICE, add_slice, &bench);
    cf_search_set_threads(1);
    answer_requests(&bench);
    return EXIT_SUCCESS;
}
