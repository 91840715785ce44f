#include "server/http/memory.h"

#include "core/runtime/base/id.h"

#include <glib.h>
#include <pthread.h>

enum { GUARANTEED_PART = 64, REPLIES_PART = 4 };

struct Memory {
    pthread_mutex_t lock;
    size_t limit, used;
    GHashTable *totals; /* from an owner that holds any to the sum of its MemoryUses */
};

Memory *memory_new(size_t limit) {
    Memory *memory = g_new0(Memory, 1);
    pthread_mutex_init(&memory->lock, NULL);
    memory->limit = limit;
    memory->totals = g_hash_table_new_full(cf_id_hash, g_int64_equal, NULL, g_free);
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

static MemoryUse total_of(const Memory *memory, int64_t owner) {
    const MemoryUse *total = g_hash_table_lookup(memory->totals, &owner);
    return total ? *total : (MemoryUse){.owner = owner};
}

static bool is_guaranteed(const Memory *memory, MemoryUse total, size_t more) {
    return total.body + total.reply + more <= memory->limit / GUARANTEED_PART;
}

bool memory_admits(Memory *memory, int64_t owner) {
    pthread_mutex_lock(&memory->lock);
    MemoryUse total = total_of(memory, owner);
    bool admitted = is_guaranteed(memory, total, 0) ||
                    (memory->used <= memory->limit && total.reply <= memory->limit / REPLIES_PART);
    pthread_mutex_unlock(&memory->lock);
    return admitted;
}

static void record(Memory *memory, MemoryUse *use, size_t body, size_t reply) {
    MemoryUse *total = g_hash_table_lookup(memory->totals, &use->owner);
    if (!total) {
        total = g_memdup2(&(MemoryUse){.owner = use->owner}, sizeof *total);
        g_hash_table_insert(memory->totals, &total->owner, total);
    }
    total->body += body - use->body;
    total->reply += reply - use->reply;
    memory->used += body + reply - use->body - use->reply;
    *use = (MemoryUse){use->owner, body, reply};
    if (!total->body && !total->reply)
        g_hash_table_remove(memory->totals, &use->owner);
}

static bool may_grow(const Memory *memory, const MemoryUse *use, size_t more) {
    MemoryUse total = total_of(memory, use->owner);
    if (is_guaranteed(memory, total, more))
        return true;
    if (memory->used + more > memory->limit)
        return false;
    size_t in_other_transfers = total.body + total.reply - use->body;
    return use->body + more <= MEMORY_SMALL ||
           in_other_transfers <= memory->limit - memory->used - more;
}

bool memory_grow(Memory *memory, MemoryUse *use, size_t more) {
    pthread_mutex_lock(&memory->lock);
    bool granted = may_grow(memory, use, more);
    if (granted)
        record(memory, use, use->body + more, use->reply);
    pthread_mutex_unlock(&memory->lock);
    return granted;
}

void memory_set(Memory *memory, MemoryUse *use, size_t body, size_t reply) {
    if (body == use->body && reply == use->reply)
        return;
    pthread_mutex_lock(&memory->lock);
    record(memory, use, body, reply);
    pthread_mutex_unlock(&memory->lock);
}
