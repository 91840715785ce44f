/* CompreFace's four routes that answer for every face in a picture.
 *
 * Its clients decide by one fixed similarity, so that must stand for a chance and not for a cosine.
 * Let chance = rate^p, with the key's or the daemon's rate. Up to p = 1.5 the similarity is
 * p / (p + 1): 0.5 is where our own API matches, and 0.6 leaves room for many tries. From there it
 * is 1 - 0.4 / 16^(p - 1.5), which is 0.9 at p = 2, since users set thresholds as high as that. */
#include "config.h"

#include "server/api/verdict.h"
#include "server/compreface/compreface.h"

#include <math.h>

/* Clients ask for a probability of 0.8, which every face that our detector confirms deserves. */
static const float LEAST_PROBABILITY = 0.8f;

/* A key that sees no scores gets a name only from Double Take's 0.6, and then with a 1. */
static const double DECIDING_POWER = 1.5;

static double similarity_of(const CfPolicy *policy, const CfDecision *decision, size_t rank) {
    if (decision->reason)
        return 0;
    double power =
        fabs(log(fmax(decision->found.candidates[rank].chance, 1e-300)) / log(policy->rate));
    return power <= DECIDING_POWER ? power / (power + 1)
                                   : 1 - pow(16, DECIDING_POWER - power) / (DECIDING_POWER + 1);
}

/* Rounded, so that det_prob_threshold is held against what the reply shows. */
static double probability_of(const CfFace *face) {
    double confidence = CLAMP(face->confidence, 0, 1);
    return round(100 * (LEAST_PROBABILITY + (1 - LEAST_PROBABILITY) * confidence)) / 100;
}

static bool wants_plugin(const Call *call, const char *name) {
    const char *list = call_text(call, P_FACE_PLUGINS);
    for (Span rest = span_of(list ? list : ""); rest.size;)
        if (span_is_any_case(span_trim(span_cut(&rest, ',')), name))
            return call_sees_scores(call);
    return false;
}

static void put_box(GString *json, const CfFace *face) {
    json_open(json, "box", '{');
    json_put_number(json, "probability", probability_of(face));
    json_put_integer(json, "x_min", lrintf(fmaxf(face->x, 0)));
    json_put_integer(json, "y_min", lrintf(fmaxf(face->y, 0)));
    json_put_integer(json, "x_max", lrintf(face->x + face->width));
    json_put_integer(json, "y_max", lrintf(face->y + face->height));
    json_close(json, '}');
}

static void put_landmarks(GString *json, const CfFace *face) {
    json_open(json, "landmarks", '[');
    for (int i = 0; i < CF_LANDMARKS; i++) {
        json_open(json, NULL, '[');
        json_put_integer(json, NULL, lrintf(face->points[i].x));
        json_put_integer(json, NULL, lrintf(face->points[i].y));
        json_close(json, ']');
    }
    json_close(json, ']');
}

static void put_details(GString *json, const Call *call, const CfProbe *one) {
    put_box(json, &one->face);
    if (wants_plugin(call, "landmarks"))
        put_landmarks(json, &one->face);
    if (one->values && wants_plugin(call, "calculator")) {
        json_open(json, "embedding", '[');
        for (size_t i = 0; i < call->engine->model->dimension; i++)
            json_put_number(json, NULL, one->values[i]);
        json_close(json, ']');
    }
    if (call_flag(call, P_STATUS)) {
        json_open(json, "execution_time", '{');
        json_put_integer(json, "detector", (g_get_monotonic_time() - call->started) / 1000);
        json_close(json, '}');
    }
}

/* A request's faces, and what each is compared with. */
typedef struct Task Task;
struct Task {
    Call *call;
    const FaceInput *probe;
    bool (*put_answer)(GString *json, Task *task, const CfProbe *face, GError **error);
    const char *subject;
    const FaceInput *reference;
    size_t answered;
};

static bool put_faces(GString *json, const char *name, Task *task, GError **error) {
    const Call *call = task->call;
    size_t limit =
        call_number(call, P_FACE_LIMIT) ? (size_t)call_number(call, P_FACE_LIMIT) : CF_MAX_FACES;
    json_open(json, name, '[');
    for (size_t i = 0; i < task->probe->count && task->answered < limit; i++) {
        const CfProbe *one = &task->probe->faces[i];
        if (probability_of(&one->face) < call_number(call, P_DET_PROB_THRESHOLD))
            continue;
        json_open(json, NULL, '{');
        put_details(json, call, one);
        if ((task->put_answer && !task->put_answer(json, task, one, error)) ||
            !candidates_check_size(json->len, error))
            return false;
        json_close(json, '}');
        task->answered++;
    }
    json_close(json, ']');
    return task->answered ||
           cf_fail(error, CF_ERROR_NO_FACE, "no face was found that reaches det_prob_threshold");
}

static void put_versions(GString *json, const Call *call) {
    if (call_flag(call, P_STATUS)) {
        json_open(json, "plugins_versions", '{');
        json_put_text(json, "detector", "crossface " PACKAGE_VERSION);
        json_put_text(json, "calculator", call->engine->model->id);
        json_close(json, '}');
    }
}

static bool send_result(Call *call, GString *json) {
    put_versions(json, call);
    return reply_send(call, 200, json);
}

static bool answer(Task task, GError **error) {
    g_autoptr(GString) json = reply_begin();
    return put_faces(json, "result", &task, error) &&
           send_result(task.call, g_steal_pointer(&json));
}

static FaceInput every_face(const Call *call) {
    return (FaceInput){call, &MAIN_PARAMETERS, CF_PURPOSE_DECISION, .all_faces = true};
}

static size_t predictions_wanted(const Call *call) {
    double count = call_number(call, P_PREDICTION_COUNT);
    return (size_t)CLAMP(count < 0 ? INFINITY : count, 1, PARAMETERS[P_TOP_K].maximum);
}

static void put_subject(GString *json, const char *name, double similarity) {
    json_open(json, NULL, '{');
    json_put_text(json, "subject", name);
    json_put_number(json, "similarity", similarity);
    json_close(json, '}');
}

/* Clients take the highest similarity for the decision, so none exceeds the one before it. Some
 * read the first subject unchecked, so a door's stranger has one too. */
static bool put_subjects(GString *json, Task *task, const CfProbe *face, GError **error) {
    Call *call = task->call;
    bool is_open = call_sees_scores(call);
    CfPolicy policy = policy_of(call, call->api->settings->identify_false_match_rate);
    if (is_open)
        policy.top_k = predictions_wanted(call);
    else
        policy.rate = pow(policy.rate, DECIDING_POWER);
    g_auto(CfDecision) decision = {0};
    if (!identify_probe(call, &policy, face, (Search){0}, &decision, error) &&
        !compreface_forgive_new_gallery(call, error))
        return false;
    audit_decision(call, face, &decision);
    json_open(json, "subjects", '[');
    double similarity = 1;
    for (size_t i = 0; i < decision.found.count && (is_open || decision.match); i++) {
        similarity = is_open ? fmin(similarity, similarity_of(&policy, &decision, i)) : 1;
        put_subject(json, decision.found.candidates[i].subject, similarity);
    }
    if (!is_open && !decision.match)
        put_subject(json, "unknown", 0);
    json_close(json, ']');
    return true;
}

bool compreface_recognize(Call *call, GError **error) {
    g_auto(FaceInput) probe = every_face(call);
    return compreface_embed(call, &probe, error) &&
           answer((Task){call, &probe, put_subjects}, error);
}

static bool put_similarity(GString *json, Task *task, const CfProbe *face, GError **error) {
    Call *call = task->call;
    CfPolicy policy = policy_of(call, call->api->settings->verify_false_match_rate);
    g_auto(CfDecision) decision = {0};
    if (task->reference)
        decision = cf_compare(call->engine->model, &policy, face, task->reference->faces);
    else if (verify_subject(call, &policy, face, task->subject, &decision, error))
        json_put_text(json, "subject", task->subject);
    else
        return false;
    json_put_number(json, "similarity", similarity_of(&policy, &decision, 0));
    audit_decision(call, face, &decision);
    return true;
}

/* With all that is enrolled of the example's subject. */
bool compreface_verify_example(Call *call, GError **error) {
    g_autoptr(Template) example = compreface_example(call, call_text(call, P_ID), error);
    g_auto(FaceInput) probe = every_face(call);
    return example && compreface_embed(call, &probe, error) &&
           answer((Task){call, &probe, put_similarity, .subject = example->subject}, error);
}

bool compreface_verify(Call *call, GError **error) {
    g_auto(FaceInput) probe = every_face(call),
                      source = {call, &REFERENCE_PARAMETERS, CF_PURPOSE_REFERENCE};
    if (!input_embed(&source, error) || !compreface_embed(call, &probe, error))
        return false;
    g_autoptr(GString) json = reply_begin();
    json_open(json, "result", '[');
    json_open(json, NULL, '{');
    json_open(json, "source_image_face", '{');
    put_details(json, call, source.faces);
    json_close(json, '}');
    if (!put_faces(json, "face_matches",
                   &(Task){call, &probe, put_similarity, .reference = &source}, error))
        return false;
    put_versions(json, call);
    json_close(json, '}');
    json_close(json, ']');
    return send_result(call, g_steal_pointer(&json));
}

bool compreface_detect(Call *call, GError **error) {
    g_auto(FaceInput) probe = {call, &MAIN_PARAMETERS, CF_PURPOSE_EMBEDDING, .all_faces = true};
    if (wants_plugin(call, "calculator"))
        return input_embed(&probe, error) && answer((Task){call, &probe}, error);
    int width, height;
    g_autoptr(GArray) faces =
        arguments_require(&call->arguments, TAKES(IMAGE), error)
            ? input_detect(call, &width, &height, &probe.faces_left_out, error)
            : NULL;
    if (!faces)
        return false;
    probe.faces = g_new0(CfProbe, faces->len);
    for (; probe.count < faces->len; probe.count++)
        probe.faces[probe.count].face = g_array_index(faces, CfFace, probe.count);
    return answer((Task){call, &probe}, error);
}
