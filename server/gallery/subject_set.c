#include "server/gallery/subject_set.h"

void subject_set_clear(SubjectSet *set) {
    g_free(set->words);
    *set = (SubjectSet){0};
}

static void grow(SubjectSet *set, size_t size) {
    if (size <= set->size)
        return;
    set->words = g_renew(uint64_t, set->words, size);
    memset(set->words + set->size, 0, (size - set->size) * sizeof *set->words);
    set->size = size;
}

void subject_set_put(SubjectSet *set, int64_t subject, bool is_member) {
    size_t word = subject_number(subject) / 64, bit = subject_number(subject) % 64;
    if (word >= set->size)
        grow(set, word + word / 8 + 1);
    set->words[word] = (set->words[word] & ~(UINT64_C(1) << bit)) | (uint64_t)is_member << bit;
}

size_t subject_set_count(const SubjectSet *set) {
    size_t count = 0;
    for (size_t i = 0; i < set->size; i++)
        count += (size_t)__builtin_popcountll(set->words[i]);
    return count;
}

void subject_set_unite(SubjectSet *set, const SubjectSet *other) {
    grow(set, other->size);
    for (size_t i = 0; i < other->size; i++)
        set->words[i] |= other->words[i];
}

void subject_set_intersect(SubjectSet *set, const SubjectSet *other) {
    set->size = MIN(set->size, other->size);
    for (size_t i = 0; i < set->size; i++)
        set->words[i] &= other->words[i];
}

void subject_set_subtract(SubjectSet *set, const SubjectSet *other) {
    for (size_t i = 0; i < MIN(set->size, other->size); i++)
        set->words[i] &= ~other->words[i];
}
