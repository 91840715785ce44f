#include "core/runtime/search/table.h"

#include "core/runtime/base/simd.h"

#include <math.h>

/* Far more than fits in memory, and small enough that no size overflows. */
#define MAX_ROWS ((size_t)INT32_MAX)

static bool grow(CfTable *table, size_t capacity) {
    CfBuffer *buffers = table->buffers;
    bool grown = cf_buffer_grow(&buffers[0], capacity * table->groups * CF_GROUP_BYTES) &&
                 cf_buffer_grow(&buffers[1], capacity * table->groups * sizeof(CfScale)) &&
                 cf_buffer_grow(&buffers[2], capacity * table->groups * CF_GROUP_BYTES) &&
                 cf_buffer_grow(&buffers[3], capacity * sizeof(CfRow));
    table->tiles = buffers[0].start;
    table->scales = buffers[1].start;
    table->fine = buffers[2].start;
    table->rows = buffers[3].start;
    table->capacity = grown ? capacity : table->capacity;
    return grown;
}

bool cf_table_reserve(CfTable *table, size_t more) {
    if (more > MAX_ROWS - table->count)
        return false;
    if (table->count + more <= table->capacity)
        return true;
    size_t capacity = CF_BLOCK;
    while (capacity < table->count + more)
        capacity *= 2;
    return grow(table, capacity);
}

void cf_table_clear(CfTable *table) {
    for (const CfBuffer *buffer = table->buffers; buffer < table->buffers + CF_TABLE_BUFFERS;
         buffer++)
        cf_buffer_free(buffer);
    *table = (CfTable){.groups = table->groups};
}

static void write_group(CfTable *table, size_t row, size_t group, const CfGroupCode *code) {
    uint8_t *lane = cf_table_lane(table, row, group, 0);
    for (size_t line = 0; line < CF_LINES; line++)
        memcpy(lane + line * CF_BLOCK * CF_LANE_BYTES, code->coarse + line * CF_LANE_BYTES,
               CF_LANE_BYTES);
    memcpy(cf_table_fine(table, row, group), code->fine, CF_GROUP_BYTES);
    *cf_table_scale(table, row, group) = code->scale;
}

/* At least the length of the group that was coded. */
CF_SIMD_CLONES
static float group_length(const CfGroupCode *code, float fine_residual) {
    int16_t doubled[CF_GROUP];
    cf_group_decode(code, doubled);
    int32_t squared = 0;
    for (size_t i = 0; i < CF_GROUP; i++)
        squared += doubled[i] * doubled[i];
    return cf_scale_step(code->scale) * (sqrtf((float)squared) / 32 + fine_residual);
}

static void raise_maxima(CfTable *table, const CfCode *code, float fine_residual) {
    table->longest_residual = fmaxf(table->longest_residual, fine_residual);
    for (size_t g = 0; g < table->groups && g < CF_GROUP_SET_SIZE; g++)
        table->longest_groups[g] =
            fmaxf(table->longest_groups[g], group_length(&code->groups[g], fine_residual));
}

void cf_table_append(CfTable *table, const CfEntry *entry, const CfCode *code) {
    size_t row = table->count++;
    unsigned fine_residual = (unsigned)(code->fine_residual / CF_FINE_RESIDUAL_UNIT) + 1;
    table->rows[row] =
        (CfRow){entry->id, entry->subject, code->fingerprint, fine_residual, entry->kind};
    for (size_t group = 0; group < table->groups; group++)
        write_group(table, row, group, &code->groups[group]);
    raise_maxima(table, code, (float)fine_residual * CF_FINE_RESIDUAL_UNIT);
}

void cf_table_copy_row(CfTable *to, size_t to_row, const CfTable *from, size_t from_row) {
    for (size_t group = 0; group < from->groups; group++) {
        CfGroupCode code;
        cf_table_read_group(from, from_row, group, &code);
        write_group(to, to_row, group, &code);
    }
    to->rows[to_row] = from->rows[from_row];
}

void cf_table_remove(CfTable *table, size_t row) {
    static const CfGroupCode blank;
    size_t last = --table->count;
    cf_table_copy_row(table, row, table, last);
    for (size_t group = 0; group < table->groups; group++)
        write_group(table, last, group, &blank);
    memset(&table->rows[last], 0, sizeof(CfRow));
}
