#include "core/runtime/search/sparse.h"
#include "server/api/embed.h"
#include "server/api/faces.h"
#include "server/api/handlers.h"
#include "server/api/passage.h"

#include <math.h>

typedef struct {
    const Candidate *candidate;
    float residual; /* not a number without the sparse classifier */
} Rank;

/* The outcome for one face. */
typedef struct {
    SearchResult found;
    Verdict verdict;
    Rank *ranks;
    size_t count;
} Answer;

static void answer_clear(Answer *answer) {
    search_result_clear(&answer->found);
    g_free(answer->ranks);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Answer, answer_clear)

/* Candidates lie in the order of their cosines, so their addresses break ties. */
static int by_residual(const void *first, const void *second) {
    const Rank *a = first, *b = second;
    if (a->residual != b->residual)
        return a->residual < b->residual ? -1 : 1;
    return (a->candidate > b->candidate) - (a->candidate < b->candidate);
}

static void rank_by_residual(const Call *call, const float *probe, Answer *answer) {
    const SearchResult *found = &answer->found;
    size_t dimension = call->engine->model->dimension;
    g_autofree float *unit = g_memdup2(probe, dimension * sizeof *probe);
    g_autofree float *residuals = g_new(float, found->count);
    cf_normalize(unit, dimension);
    cf_sparse_residuals(unit, &found->vectors.values, found->vectors.owners, found->count,
                        residuals);
    for (size_t i = 0; i < found->count; i++)
        answer->ranks[i].residual = residuals[i];
    qsort(answer->ranks, found->count, sizeof(Rank), by_residual);
}

static const Candidate *match_of(const Answer *answer) {
    const Candidate *best = answer->count ? answer->ranks[0].candidate : NULL;
    return best && verdict_accepts(&answer->verdict, &best->comparison) ? best : NULL;
}

/* A subject who has been erased meanwhile has no templates, and gets no votes. */
static void put_to_vote(const FaceInput *input, Answer *answer) {
    const Call *call = input->call;
    const Candidate *match = input->frames.rows > 1 ? match_of(answer) : NULL;
    if (!match)
        return;
    g_auto(Vectors) templates = {0};
    search_subject(call->service, call->engine, match->gallery, match->subject, &(int64_t){0},
                   &templates, NULL);
    passage_vote(input, &templates, &answer->verdict);
}

static bool answer_face(const FaceInput *input, const EmbeddedFace *face, Answer *answer,
                        GError **error) {
    const Call *call = input->call;
    const float *probe = face->values;
    size_t top_k = call_sees_scores(call) ? (size_t)call_number(call, P_TOP_K) : 1;
    size_t shortlist =
        argument_is(&call->arguments, P_CLASSIFIER, "sparse") ? CF_SPARSE_SHORTLIST : 0;
    Search search = {.probe = probe,
                     .top_k = MAX(top_k, shortlist),
                     .filter = call_text(call, P_FILTER),
                     .wants_counts = call_sees_scores(call),
                     .vector_limit = shortlist};
    if (!verdict_search(call, search, input->modality,
                        call->api->settings->identify_false_match_rate, &answer->found,
                        &answer->verdict, error))
        return false;
    answer->count = MIN(top_k, answer->found.count);
    answer->ranks = g_new(Rank, answer->found.count);
    for (size_t i = 0; i < answer->found.count; i++)
        answer->ranks[i] = (Rank){&answer->found.candidates[i], NAN};
    if (shortlist && answer->count)
        rank_by_residual(call, probe, answer);
    verdict_require_live(call, face, &answer->verdict);
    passage_weigh(input, &answer->verdict);
    put_to_vote(input, answer);
    return true;
}

static void put_candidate(GString *json, const CfModel *model, const Verdict *verdict,
                          const Rank *rank) {
    const Candidate *candidate = rank->candidate;
    json_open(json, NULL, '{');
    json_put_text(json, "subject", candidate->subject);
    json_put_text(json, "gallery", candidate->gallery);
    put_comparison(json, verdict, &candidate->comparison);
    if (!isnan(rank->residual))
        json_put_number(json, "residual", rank->residual);
    json_put_text(json, "template", candidate->template_id);
    json_put_text(json, "modality", model->modalities[candidate->comparison.modality].name);
    json_put_raw(json, "metadata", candidate->metadata);
    json_close(json, '}');
}

static void put_answer(GString *json, const FaceInput *input, const Answer *answer,
                       const EmbeddedFace *probe) {
    const Call *call = input->call;
    const Candidate *match = match_of(answer);
    json_put_text(json, "match", match ? match->subject : NULL);
    if (call->galleries)
        json_put_text(json, "match_gallery", match ? match->gallery : NULL);
    put_probe(json, input, probe);
    put_verdict(json, call, &answer->verdict,
                answer->count ? &answer->ranks[0].candidate->comparison : NULL);
    if (!call_sees_scores(call))
        return;
    json_put_integer(json, "searched", (int64_t)answer->found.searched);
    json_put_integer(json, "gallery_size", (int64_t)answer->found.counts.enrolled);
    json_put_integer(json, "subjects_searched", (int64_t)answer->found.counts.searched);
    json_put_integer(json, "left_out_missing", (int64_t)answer->found.counts.missing);
    json_open(json, "candidates", '[');
    for (size_t i = 0; i < answer->count; i++)
        put_candidate(json, call->engine->model, &answer->verdict, &answer->ranks[i]);
    json_close(json, ']');
    put_embedded_face(json, "face", probe);
}

/* The largest face answers at the top level, and again as the first of "faces". */
static bool put_answers(GString *json, Call *call, const FaceInput *input, GError **error) {
    for (size_t i = 0; i < input->count; i++) {
        g_auto(Answer) answer = {0};
        if (!answer_face(input, &input->faces[i], &answer, error))
            return false;
        audit_search(call, &input->faces[i], match_of(&answer), i == 0);
        if (i == 0)
            put_answer(json, input, &answer, input->faces);
        if (!input->all_faces)
            return true;
        if (i == 0)
            json_open(json, "faces", '[');
        json_open(json, NULL, '{');
        put_answer(json, input, &answer, &input->faces[i]);
        json_close(json, '}');
        if (!candidates_check_size(json->len, error))
            return false;
    }
    json_close(json, ']');
    json_put_bool(json, "faces_left_out", input->faces_left_out);
    return true;
}

bool handle_identify(Call *call, GError **error) {
    g_auto(FaceInput) input = {.call = call,
                               .parameters = &MAIN_PARAMETERS,
                               .purpose = PURPOSE_PROBE,
                               .all_faces = argument_is(&call->arguments, P_FACE, "all"),
                               .is_decided = true};
    g_autoptr(GString) json = reply_begin();
    return passage_embed(&input, error) && put_answers(json, call, &input, error) &&
           reply_send(call, 200, g_steal_pointer(&json));
}
