/* One function for each route, grouped by the file that has it. */
#pragma once

#include "server/api/route.h"

Handler handle_identify;
Handler handle_verify;
Handler handle_enroll;
Handler handle_layout;
Handler handle_detect, handle_embed;
Handler handle_list_subjects, handle_get_subject, handle_edit_subject, handle_delete_subject,
    handle_merge_subject;
Handler handle_list_duplicates;
Handler handle_list_templates, handle_get_template, handle_get_crop, handle_edit_template,
    handle_delete_template;
Handler handle_list_galleries, handle_get_gallery, handle_put_gallery, handle_delete_gallery;
Handler handle_list_fields;
Handler handle_export;
Handler handle_import;
Handler handle_get_model, handle_switch_model, handle_get_switch, handle_cancel_switch;
Handler handle_backup;
Handler handle_whoami, handle_list_keys, handle_add_key, handle_revoke_key;
Handler handle_list_audit;
Handler handle_events;
Handler handle_status, handle_metrics, handle_health;
Handler handle_console, handle_console_file, handle_openapi;

/* Adds to an open array each way in which the model in force is less than the full product. */
void put_model_warnings(GString *json, const Call *call);

/* Replies with the face of the template `id`. */
bool send_crop(Call *call, const char *id, GError **error);

/* Imports the whole lines of the body so far, and says how many bytes they were. */
bool import_lines(Call *call, size_t *used, GError **error);

/* The next piece of an export, and of a stream of events. The caller takes `*piece` over. */
HttpPiece export_piece(Call *call, GBytes **piece, GError **error);
HttpPiece events_piece(Call *call, GBytes **piece, GError **error);
