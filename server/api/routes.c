#include "server/api/routes.h"

#include "server/api/handlers.h"
#include "server/compreface/compreface.h"

#define PICTURE (TAKES(IMAGE) | TAKES(EYES) | TAKES(FACE) | TAKES(MODALITY))
#define FACE_INPUT (PICTURE | TAKES(EMBEDDING) | TAKES(MODEL))
#define DECISION (TAKES(FALSE_MATCH_RATE) | TAKES(THRESHOLD) | TAKES(LIVENESS))
#define PROBE (FACE_INPUT | TAKES(FRAME_EYES) | TAKES(TEMPLATE) | TAKES(TEMPLATE_GALLERY))
#define PAGE (TAKES(AFTER) | TAKES(LIMIT))
#define ONE_SUBJECT (TAKES(GALLERY) | TAKES(NAME))
#define ONE_TEMPLATE (TAKES(GALLERY) | TAKES(ID))
#define NEW_METADATA (TAKES(METADATA) | TAKES(REPLACE))

/* The action "enroll" is handled by handle_enroll(). */
#define ROUTE(verb, place, name, least)                                                            \
    .method = #verb, .path = (place), .action = #name, .handle = handle_##name,                    \
    .scope = SCOPE_##least
#define STORAGE .lane = HTTP_LANE_STORAGE

/* One of CompreFace's routes, which is handled by compreface_NAME(). */
#define COMPREFACE(verb, place, name, ours, least)                                                 \
    .method = #verb, .path = COMPREFACE_PREFIX place, .action = "compreface_" #name,               \
    .handle = compreface_##name, .native_action = #ours, .scope = SCOPE_##least
#define EVERY_FACE                                                                                 \
    (TAKES(IMAGE) | TAKES(FACE_LIMIT) | TAKES(DET_PROB_THRESHOLD) | TAKES(FACE_PLUGINS) |          \
     TAKES(STATUS) | TAKES(MODALITY))
#define THEIR_PROBE (EVERY_FACE | TAKES(DETECT_FACES))
#define OF_SUBJECT (TAKES(GALLERY) | TAKES(SUBJECT))

const Route ROUTES[] = {
    {ROUTE(POST, "/identify", identify, DECIDE), .body = BODY_PICTURES, .takes_frames = true,
     .parameters = PROBE | DECISION | TAKES(GALLERY) | TAKES(GALLERIES) | TAKES(TOP_K) |
                   TAKES(FILTER) | TAKES(CLASSIFIER)},
    {ROUTE(POST, "/verify", verify, DECIDE), .body = BODY_PICTURES, .takes_frames = true,
     .parameters = PROBE | DECISION | TAKES(GALLERY) | TAKES(SUBJECT) | TAKES(REFERENCE) |
                   TAKES(REFERENCE_EYES) | TAKES(REFERENCE_EMBEDDING) | TAKES(REFERENCE_MODALITY) |
                   TAKES(REFERENCE_TEMPLATE)},
    {ROUTE(POST, "/enroll", enroll, ENROLL), STORAGE, .body = BODY_PICTURES,
     .parameters = FACE_INPUT | ONE_TEMPLATE | TAKES(SUBJECT) | TAKES(METADATA) |
                   TAKES(TEMPLATE_METADATA) | TAKES(CHECK_DUPLICATE) | TAKES(DERIVE_ID),
     .required = TAKES(SUBJECT)},
    {ROUTE(POST, "/layout", layout, ENROLL), STORAGE, .body = BODY_PICTURES, .unaudited = true,
     .parameters = TAKES(FILE) | TAKES(MODALITY), .required = TAKES(FILE)},
    {ROUTE(POST, "/detect", detect, SEARCH), .body = BODY_PICTURES,
     .parameters = TAKES(IMAGE) | TAKES(MODALITY), .required = TAKES(IMAGE)},
    {ROUTE(POST, "/embed", embed, SEARCH), .body = BODY_PICTURES,
     .parameters = PICTURE | TAKES(PREVIEW)},

    {ROUTE(GET, "/subjects", list_subjects, SEARCH), STORAGE,
     .parameters = TAKES(GALLERY) | TAKES(CONTAINS) | PAGE},
    {ROUTE(GET, "/subjects/{name}", get_subject, SEARCH), .parameters = ONE_SUBJECT},
    {ROUTE(PATCH, "/subjects/{name}", edit_subject, ENROLL), STORAGE,
     .parameters = ONE_SUBJECT | TAKES(NEW_NAME) | NEW_METADATA},
    {ROUTE(DELETE, "/subjects/{name}", delete_subject, ENROLL), STORAGE,
     .parameters = ONE_SUBJECT | TAKES(ALL_GALLERIES)},
    {ROUTE(POST, "/subjects/{name}/merge", merge_subject, ENROLL), STORAGE,
     .parameters = ONE_SUBJECT | TAKES(INTO), .required = TAKES(INTO)},
    {ROUTE(GET, "/duplicates", list_duplicates, SEARCH), STORAGE,
     .parameters = TAKES(GALLERY) | TAKES(FALSE_MATCH_RATE) | PAGE},

    {ROUTE(GET, "/templates", list_templates, SEARCH),
     .parameters = TAKES(GALLERY) | TAKES(SUBJECT) | PAGE},
    {ROUTE(GET, "/templates/{id}", get_template, SEARCH), .parameters = ONE_TEMPLATE},
    {ROUTE(GET, "/templates/{id}/crop", get_crop, SEARCH),
     .parameters = ONE_TEMPLATE | TAKES(BAND)},
    {ROUTE(PATCH, "/templates/{id}", edit_template, ENROLL), STORAGE,
     .parameters = ONE_TEMPLATE | TAKES(SUBJECT) | NEW_METADATA},
    {ROUTE(DELETE, "/templates/{id}", delete_template, ENROLL), STORAGE,
     .parameters = ONE_TEMPLATE},

    {ROUTE(GET, "/galleries", list_galleries, SEARCH), .unaudited = true},
    {ROUTE(GET, "/galleries/{gallery}", get_gallery, SEARCH), .unaudited = true,
     .parameters = TAKES(GALLERY)},
    {ROUTE(PUT, "/galleries/{gallery}", put_gallery, ADMIN), STORAGE,
     .parameters = TAKES(GALLERY) | TAKES(KEEP_CROPS)},
    {ROUTE(DELETE, "/galleries/{gallery}", delete_gallery, ADMIN), STORAGE,
     .parameters = TAKES(GALLERY)},
    {ROUTE(GET, "/fields", list_fields, SEARCH), STORAGE, .parameters = TAKES(GALLERY)},
    {ROUTE(GET, "/export", export, ADMIN), STORAGE, .produce = export_piece,
     .parameters = TAKES(GALLERY) | TAKES(CROPS)},
    {ROUTE(POST, "/import", import, ENROLL), STORAGE, .body = BODY_LINES,
     .parameters = TAKES(GALLERY)},

    {ROUTE(GET, "/model", get_model, ANY), .unaudited = true},
    {ROUTE(PUT, "/model", switch_model, ADMIN), STORAGE, .whole_service = true, .body = BODY_MODEL,
     .parameters = TAKES(FILE) | TAKES(NAME)},
    {ROUTE(GET, "/model/switch", get_switch, ADMIN), STORAGE, .whole_service = true,
     .unaudited = true, .parameters = TAKES(LIMIT)},
    {ROUTE(DELETE, "/model/switch", cancel_switch, ADMIN), STORAGE, .whole_service = true},
    {ROUTE(POST, "/backup", backup, ADMIN), STORAGE, .whole_service = true,
     .parameters = TAKES(NAME)},

    {ROUTE(GET, "/whoami", whoami, ANY), .unaudited = true},
    {ROUTE(GET, "/keys", list_keys, ADMIN), .whole_service = true, .unaudited = true},
    {ROUTE(POST, "/keys", add_key, ADMIN), STORAGE, .whole_service = true,
     .parameters = TAKES(NAME) | TAKES(SCOPE) | TAKES(GALLERIES) | TAKES(MODALITY) | TAKES(RATE) |
                   TAKES(LIVE) | TAKES(LIVE_AT_NIGHT) | TAKES(FILTER) | TAKES(EXPIRES) |
                   TAKES(FALSE_MATCH_RATE),
     .required = TAKES(NAME) | TAKES(SCOPE)},
    {ROUTE(DELETE, "/keys/{name}", revoke_key, ADMIN), STORAGE, .whole_service = true,
     .parameters = TAKES(NAME)},
    {ROUTE(GET, "/audit", list_audit, ADMIN), STORAGE, .whole_service = true, .unaudited = true,
     .parameters = TAKES(KEY) | TAKES(ACTION) | TAKES(GALLERY) | TAKES(SUBJECT) | PAGE},
    {ROUTE(GET, "/events", events, SEARCH), STORAGE, .produce = events_piece,
     .parameters = TAKES(GALLERIES) | TAKES(AFTER)},

    {ROUTE(GET, "/status", status, MONITOR), .unaudited = true},
    {ROUTE(GET, "/metrics", metrics, MONITOR), .unaudited = true},
    {ROUTE(GET, "/health", health, PUBLIC)},
    {ROUTE(GET, "/", console, PUBLIC)},
    {ROUTE(GET, "/console/{file}", console_file, PUBLIC)},
    {ROUTE(GET, "/openapi.json", openapi, PUBLIC)},

    {COMPREFACE(POST, "recognition/recognize", recognize, identify, DECIDE), .body = BODY_PICTURES,
     .parameters = THEIR_PROBE | TAKES(GALLERY) | TAKES(PREDICTION_COUNT)},
    {COMPREFACE(POST, "recognition/faces/{id}/verify", verify_example, verify, SEARCH),
     .body = BODY_PICTURES, .parameters = THEIR_PROBE | ONE_TEMPLATE},
    {COMPREFACE(POST, "verification/verify", verify, verify, SEARCH), .body = BODY_PICTURES,
     .parameters = THEIR_PROBE | TAKES(REFERENCE)},
    {COMPREFACE(POST, "detection/detect", detect, detect, SEARCH), .body = BODY_PICTURES,
     .parameters = EVERY_FACE},
    {COMPREFACE(POST, "recognition/faces", add_example, enroll, ENROLL), STORAGE,
     .body = BODY_PICTURES,
     .parameters = OF_SUBJECT | TAKES(IMAGE) | TAKES(MODALITY) | TAKES(DETECT_FACES),
     .required = TAKES(SUBJECT)},
    {COMPREFACE(GET, "recognition/faces", list_examples, list_templates, SEARCH), STORAGE,
     .parameters = OF_SUBJECT | TAKES(PAGE) | TAKES(SIZE)},
    {COMPREFACE(GET, "recognition/faces/{id}/img", get_picture, get_crop, SEARCH),
     .parameters = ONE_TEMPLATE},
    {COMPREFACE(GET, "static/" KEY_IN_PATH "/images/{id}", get_static_picture, get_crop, SEARCH),
     .parameters = ONE_TEMPLATE},
    {COMPREFACE(DELETE, "recognition/faces", delete_examples, delete_template, ENROLL), STORAGE,
     .parameters = OF_SUBJECT},
    {COMPREFACE(DELETE, "recognition/faces/{id}", delete_example, delete_template, ENROLL), STORAGE,
     .parameters = ONE_TEMPLATE},
    {COMPREFACE(POST, "recognition/faces/delete", delete_listed, delete_template, ENROLL), STORAGE,
     .parameters = TAKES(GALLERY) | TAKES(IMAGE_IDS)},
    {COMPREFACE(POST, "recognition/subjects", add_subject, add_subject, ENROLL), STORAGE,
     .parameters = OF_SUBJECT, .required = TAKES(SUBJECT)},
    {COMPREFACE(GET, "recognition/subjects", list_subjects, list_subjects, SEARCH), STORAGE,
     .parameters = TAKES(GALLERY)},
    {COMPREFACE(PUT, "recognition/subjects/{name}", rename_subject, edit_subject, ENROLL), STORAGE,
     .parameters = OF_SUBJECT | TAKES(NAME), .required = TAKES(SUBJECT)},
    {COMPREFACE(DELETE, "recognition/subjects/{name}", delete_subject, delete_subject, ENROLL),
     STORAGE, .parameters = ONE_SUBJECT},
    {COMPREFACE(DELETE, "recognition/subjects", delete_subjects, delete_gallery, ADMIN), STORAGE,
     .parameters = TAKES(GALLERY)},
};

const size_t ROUTE_COUNT = G_N_ELEMENTS(ROUTES);
