#include "server/http/memory.h"

#include <glib.h>
#include <pthread.h>

enum { GUARANTEED_PART = 64, REPLIES_PART = 4 };

struct Memory {
    pthread_mutex_t lock;
    size_t limit, used;
    GHashTable *totals; /* from an owner that holds any to the sum of its Holdings */
};

Memory *memory_new(size_t limit) {
    Memory *memory = g_new0(Memory, 1);
    pthread_mutex_init(&memory->lock, NULL);
    memory->limit = limit;
    memory->totals = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    return memory;
}

void memory_free(Memory *memory) {
    g_hash_table_unref(memory->totals);
    pthread_mutex_destroy(&memory->lock);
    g_free(memory);
}

size_t memory_used(Memory *memory) {
    pthread_mutex_lock(&memory->lock);
    size_t used = memory->used;
    pthread_mutex_unlock(&memory->lock);
    return used;
}

static Holding total_of(const Memory *memory, int64_t owner) {
    const Holding *total = g_hash_table_lookup(memory->totals, &owner);
    return total ? *total : (Holding){.owner = owner};
}

static bool is_guaranteed(const Memory *memory, Holding total, size_t more) {
    return total.body + total.reply + more <= memory->limit / GUARANTEED_PART;
}

bool memory_admits(Memory *memory, int64_t owner) {
    pthread_mutex_lock(&memory->lock);
    Holding total = total_of(memory, owner);
    bool admitted = is_guaranteed(memory, total, 0) ||
                    (memory->used <= memory->limit && total.reply <= memory->limit / REPLIES_PART);
    pthread_mutex_unlock(&memory->lock);
    return admitted;
}

static void record(Memory *memory, Holding *holding, size_t body, size_t reply) {
    Holding *total = g_hash_table_lookup(memory->totals, &holding->owner);
    if (!total) {
        total = g_memdup2(&(Holding){.owner = holding->owner}, sizeof *total);
        g_hash_table_insert(memory->totals, &total->owner, total);
    }
    total->body += body - holding->body;
    total->reply += reply - holding->reply;
    memory->used += body + reply - holding->body - holding->reply;
    *holding = (Holding){holding->owner, body, reply};
    if (!total->body && !total->reply)
        g_hash_table_remove(memory->totals, &holding->owner);
}

static bool may_grow(const Memory *memory, const Holding *holding, size_t more) {
    Holding total = total_of(memory, holding->owner);
    if (is_guaranteed(memory, total, more))
        return true;
    if (memory->used + more > memory->limit)
        return false;
    size_t in_other_transfers = total.body + total.reply - holding->body;
    return holding->body + more <= MEMORY_SMALL ||
           in_other_transfers <= memory->limit - memory->used - more;
}

bool memory_grow(Memory *memory, Holding *holding, size_t more) {
    pthread_mutex_lock(&memory->lock);
    bool granted = may_grow(memory, holding, more);
    if (granted)
        record(memory, holding, holding->body + more, holding->reply);
    pthread_mutex_unlock(&memory->lock);
    return granted;
}

void memory_set(Memory *memory, Holding *holding, size_t body, size_t reply) {
    if (body == holding->body && reply == holding->reply)
        return;
    pthread_mutex_lock(&memory->lock);
    record(memory, holding, body, reply);
    pthread_mutex_unlock(&memory->lock);
}
