/* A set of subjects, as a bitmap by subject_number(). It grows as needed. */
#pragma once

#include "server/store/txn.h"

typedef struct {
    uint64_t *words;
    size_t size;
} SubjectSet;

void subject_set_clear(SubjectSet *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SubjectSet, subject_set_clear)

static inline bool subject_set_has(const SubjectSet *set, int64_t subject) {
    size_t number = subject_number(subject);
    return number / 64 < set->size && set->words[number / 64] >> number % 64 & 1;
}

void subject_set_put(SubjectSet *set, int64_t subject, bool is_member);
size_t subject_set_count(const SubjectSet *set);

/* Each changes the first set. */
void subject_set_unite(SubjectSet *set, const SubjectSet *other);
void subject_set_intersect(SubjectSet *set, const SubjectSet *other);
void subject_set_subtract(SubjectSet *set, const SubjectSet *other);
