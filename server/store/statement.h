/* The values and statements that pass between db.h and its two drivers. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct Db Db;

typedef enum { DB_INTEGER = 'i', DB_REAL = 'r', DB_TEXT = 't', DB_BLOB = 'b' } DbType;

/* Borrowed bytes. NULL data stands for SQL's NULL. */
typedef struct {
    const void *data;
    size_t size;
} Blob;

static inline Blob blob_of(GBytes *bytes) {
    return bytes ? (Blob){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)} : (Blob){0};
}

typedef struct {
    DbType type;
    bool null;
    int64_t integer;
    double real;
    const void *data;
    size_t size;
} DbValue;

static inline DbValue as_integer(int64_t integer) {
    return (DbValue){.type = DB_INTEGER, .integer = integer};
}

static inline DbValue as_reference(int64_t id) {
    return (DbValue){.type = DB_INTEGER, .null = id == 0, .integer = id};
}

static inline DbValue as_real(double real) {
    return (DbValue){.type = DB_REAL, .real = real};
}

static inline DbValue as_text(const char *text) {
    return (DbValue){.type = DB_TEXT, .null = !text, .data = text, .size = text ? strlen(text) : 0};
}

static inline DbValue as_blob(const void *data, size_t size) {
    return (DbValue){.type = DB_BLOB, .null = !data, .data = data, .size = size};
}

static inline DbValue as_bytes(Blob blob) {
    return as_blob(blob.data, blob.size);
}

typedef enum {
    DB_WRITER,
    DB_READER,
    DB_SCRATCH, /* a SQLite file being made, which is thrown away after any failure */
} DbRole;

typedef enum {
    DB_READ,     /* each query may see a later state than the one before */
    DB_SNAPSHOT, /* all see the same */
    DB_WRITE,    /* alone among the writers of every daemon */
    DB_MODES,
} DbMode;

enum { DB_MAX_VALUES = 24 }; /* parameters of a statement, and so columns of a table */

/* Whom a transaction may read and write, by their metadata. With no `holds`, everyone. */
typedef struct {
    bool (*holds)(const void *context, const char *metadata);
    const void *context;
} Reach;

typedef enum { DB_RUN, DB_INSERT, DB_QUERY } DbPurpose;

typedef struct {
    DbPurpose purpose;
    const char *sql;
    const DbValue *keys; /* if given, the query runs once with each as ?1 */
    size_t key_count;
    const DbValue *values; /* the other parameters */
    size_t count;
} DbStatement;
