#include "core/trainer/eval/score_file.h"

#include <csv.h>
#include <math.h>

typedef struct {
    FILE *file;
    const CfTrial *trial;
    GPtrArray *people; /* as cells */
    const char *name;
    int run;
} Writer;

/* A spreadsheet would run a cell that starts like a formula, so an apostrophe goes before it. */
static char *text_cell(const char *text) {
    g_autofree char *inert =
        g_strconcat(*text && strchr("=+-@\t\r\n", *text) ? "'" : "", text, NULL);
    size_t length = strlen(inert), size = csv_write(NULL, 0, inert, length);
    char *cell = g_malloc0(size + 1);
    csv_write(cell, size, inert, length);
    return cell;
}

void cf_score_file_start(FILE *file) {
    /* The mark tells Excel that the names are UTF-8. */
    fputs("\uFEFFmodel,run,probe,subject,candidate,mated,score\n", file);
}

static char *row_start(const Writer *writer, size_t probe) {
    const CfItem *item =
        cf_dataset_item(writer->trial->dataset, writer->trial->probes.items[probe]);
    g_autofree char *path = text_cell(item->entry->path);
    return g_strdup_printf("%s,%d,%s,%s,", writer->name, writer->run, path,
                           (const char *)writer->people->pdata[item->person]);
}

/* As "%.6f" for a cosine, which printf takes ten times as long over. */
static void append_score(GString *text, float score) {
    char digits[] = "0.000000\n";
    long millionths = lrint(fabs(score * 1e6));
    for (int place = 7; place > 1; place--, millionths /= 10)
        digits[place] += millionths % 10;
    digits[0] += millionths;
    if (score < 0)
        g_string_append_c(text, '-');
    g_string_append_len(text, digits, sizeof digits - 1);
}

static void write_probe(size_t probe, const float *row, void *context) {
    const Writer *writer = context;
    const CfScores *scores = writer->trial->scores;
    g_autofree char *start = row_start(writer, probe);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t subject = 0; subject < scores->subject_count; subject++) {
        int person = scores->people[subject];
        g_string_append(text, start);
        g_string_append(text, writer->people->pdata[person]);
        g_string_append(text, person == scores->probes.people[probe] ? ",1," : ",0,");
        append_score(text, row[subject]);
    }
    fwrite(text->str, 1, text->len, writer->file);
}

void cf_score_file_add(FILE *file, const CfTrial *trial, const char *name, int run) {
    g_autoptr(GPtrArray) people = g_ptr_array_new_with_free_func(g_free);
    for (unsigned person = 0; person < trial->dataset->people->len; person++)
        g_ptr_array_add(people, text_cell(trial->dataset->people->pdata[person]));
    g_autofree char *name_cell = text_cell(name);
    Writer writer = {file, trial, people, name_cell, run};
    cf_scores_visit(trial->scores, write_probe, &writer);
    for (size_t probe = trial->probes.embeddings.rows; probe < trial->probes.count; probe++) {
        g_autofree char *start = row_start(&writer, probe);
        fprintf(file, "%s,,\n", start);
    }
}
