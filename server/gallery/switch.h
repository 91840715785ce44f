/* Changing the model. The crops are embedded again in the background while the old model serves,
 * and the new one takes over in one transaction. The work is in the database, so it outlives a
 * crash and all daemons share it. */
#pragma once

#include "server/gallery/audit.h"

/* `model` is a model file's bytes; it is decoded and its networks are opened before this returns.
 * The id in force only replaces the calibration, at once. The id of a stopped switch takes that
 * up again; any other while one is running is CF_ERROR_CONFLICT. So is a model that lacks the
 * modality of a key in force. */
bool switch_start(Service *service, GBytes *model, Audit *audit, GError **error);

/* Gives up a running or stopped switch; CF_ERROR_NOT_FOUND if there is none. */
bool switch_cancel(Service *service, Audit *audit, GError **error);

/* For bulk work that is about to add `count` templates: while a switch runs, waits until that has
 * done a few times as many, so that it keeps most of the processors. At most 20 s. */
void switch_throttle_import(Service *service, size_t count);

typedef enum { SWITCH_NONE, SWITCH_RUNNING, SWITCH_STOPPED } SwitchState;

typedef struct {
    SwitchState state;
    char model[CF_MODEL_ID_SIZE]; /* the one being switched to */
    size_t done, total, obstacle_count;
    GPtrArray *obstacles; /* Obstacle pointers, at most `limit` */
} SwitchStatus;

void switch_status_clear(SwitchStatus *status);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SwitchStatus, switch_status_clear)

/* Once this says SWITCH_NONE, service_engine() gives the outcome. */
bool switch_status(Service *service, size_t limit, SwitchStatus *status, GError **error);
