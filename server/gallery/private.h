/* The inside of a Service.
 *
 * The database is the truth. All that is in memory is derived from it by one path, the follower:
 * a write commits, has the follower catch up, and only then returns. Other daemons' writes arrive
 * the same way.
 *
 * Locks: `follow_lock` is held while catching up, and only its holder changes the view. It takes
 * `view_lock`, which everyone else reads under, just to swap pointers. `load_lock` is held while
 * another model's index is loaded, and is taken before the other two. */
#pragma once

#include "core/runtime/search/index.h"
#include "server/gallery/audit.h"
#include "server/gallery/filter.h"
#include "server/store/store.h"

#include <pthread.h>
#include <stdatomic.h>

/* A gallery in memory. It is shared by reference with the searches that are running on it. */
typedef struct {
    atomic_int references;
    int64_t id, generation;
    char model_name[CF_MODEL_ID_SIZE];
    CfIndex *index;
    atomic_bool keep_crops;
    atomic_bool retired; /* the gallery is gone, or has another shelf */
} Shelf;

void shelf_unref(void *data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shelf, shelf_unref)

/* Never changed once it is in force, but for what its indexes hold. */
typedef struct {
    Engine *engine;
    int64_t model; /* the engine's row */
    GHashTable *shelves_by_name, *shelves_by_id;
    GPtrArray *keys;
    GHashTable *keys_by_hash; /* those in force */
} View;

/* Reads the catalog. Galleries keep their shelves from `old` unless `afresh`. */
View *view_read(Db *db, const State *state, const View *old, bool afresh, const char *provider);
View *view_of_engine(Engine *engine); /* to start from; it takes the engine over */
void view_retire_shelves(const View *old, const View *next); /* with NULL, all of them */
void view_free(View *view);

typedef struct AuditQueue AuditQueue;
typedef struct DuplicateFinder DuplicateFinder;

enum { SERVICE_THREADS = 4 };

struct Service {
    Store *store;
    char *provider;
    int64_t max_staleness; /* microseconds */
    int audit_days;
    void (*log)(bool warning, const char *message);

    pthread_rwlock_t view_lock;
    View *view;

    pthread_mutex_t next_lock; /* guards the next two, and is held while the engine is opened */
    Engine *next_engine;       /* of the model being switched to, or NULL */
    int64_t next_model;        /* its row; 0 if that is not known yet */
    atomic_int_least64_t running_switch; /* the row that crops are being embedded for, or 0 */
    atomic_size_t reembedded; /* how many the background thread has done since the start */

    pthread_mutex_t load_lock;
    atomic_bool superseded;  /* the view's model is no longer the database's, */
    atomic_bool load_failed; /* and the new one could not be loaded */

    pthread_mutex_t follow_lock;
    Db *follower;
    int64_t loaded;                   /* the indexes hold every template up to this id */
    int64_t generation;               /* of their codes */
    atomic_int_least64_t last_change; /* the last one that is wholly in the view */
    atomic_int_least64_t confirmed;   /* when the view was last known to be current; monotonic */
    atomic_bool behind;               /* it is known not to be */

    atomic_bool bulk_work; /* there was some since the last look */

    FilterCache *filters;
    AuditQueue *audit;
    DuplicateFinder *duplicates;

    int stop, switch_wanted, load_wanted; /* eventfds */
    pthread_t threads[SERVICE_THREADS];
    int thread_count;
};

void service_log(const Service *service, bool warning, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Logs an error unless it is the one that `*last` holds. NULL is for success. */
void service_log_once(const Service *service, const char *doing, const GError *error, char **last);

/* Waits; false once the service is closing. */
bool service_pause(const Service *service, int milliseconds);

/* Waits until the eventfd has been written to; false once the service is closing. */
bool service_await(const Service *service, int event);

Shelf *service_shelf(Service *service, const char *gallery); /* or NULL */

/* Does the work, records `audit` with it, and brings the view up to date. */
bool service_write(Service *service, Work work, void *context, Audit *audit, GError **error);

/* As store_end_read(). After CF_ERROR_WRONG_MODEL, service_engine() has the new model. */
bool service_end_read(Service *service, Db *db, GError **error);

/* Brings the view up to the change `wanted`, or (0) to the present. */
bool service_catch_up(Service *service, int64_t wanted, GError **error);

/* The same, and if the model has been switched, waits until the view has the new one. */
bool service_adopt_model(Service *service, int64_t wanted, GError **error);

/* The engine of a row of `models`, which is opened once for a whole switch; the caller unrefs it.
 */
Engine *next_engine_open(Service *service, int64_t model, GError **error);
/* Keeps a reference to an engine that may soon be wanted; NULL lets go of the one that is kept. */
void next_engine_keep(Service *service, Engine *engine);

/* These fail the transaction with CF_ERROR_CONFLICT where a key would be left with a modality that
 * the model lacks: the first for the keys in force, the second for one added during a switch. */
void switch_check_keys(Db *db, const CfModel *model);
void switch_check_new_key(Txn *txn, const Key *key);

/* Finishes erasing galleries and crops. */
bool service_sweep(Service *service, GError **error);

/* Ties a new database to a model, or checks the one given, and makes the first view. */
bool service_choose_model(Service *service, const ServiceOptions *options, GError **error);

/* The bodies of the service's threads, whose context is the service. */
void *follow_changes(void *context);
void *load_switched_models(void *context);
void *keep_house(void *context);
void *carry_switch(void *context);

Engine *engine_open(GBytes *file, const char *provider, GError **error);
Engine *engine_ref(Engine *engine);
bool engine_is_of(const Engine *engine, GBytes *file);

/* Fails the transaction with CF_ERROR_WRONG_MODEL unless the engine's model is in force. */
void engine_require(Db *db, const State *state, const Engine *engine);
bool engine_fail_replaced(GError **error);

/* Inside a snapshot: the generation of vectors that the engine's embeddings can be compared with.
 * That is the one before a switch for as long as this daemon serves it. Fails as engine_require()
 * does if there is none. */
int64_t service_generation_of(Service *service, Db *db, const Engine *engine);

/* Puts another file of the same model, or a first model, in force. */
void replace_model_file(Txn *txn, const char *name, GBytes *file);

AuditQueue *audit_queue_new(void);
void audit_queue_free(AuditQueue *queue);
uint64_t audit_dropped(AuditQueue *queue);
bool audit_flush(Service *service, GError **error);
void audit_write(Service *service, Txn *txn, const Audit *audit);
