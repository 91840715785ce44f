-- Written for SQLite. For PostgreSQL the driver respells the types and enables the lines marked
-- for it. A released migration never changes: add the next number instead.
--
-- Ids rise in commit order and are never used twice, even after a restore (see store.h).
-- Times are microseconds since 1970.

-- One row, read at the start of every write.
CREATE TABLE state (
    last_id INTEGER NOT NULL,
    last_subject INTEGER NOT NULL,
    last_change INTEGER NOT NULL,
    model INTEGER NOT NULL,
    model_name TEXT NOT NULL,
    started_with TEXT NOT NULL, -- a hash of the model file last given at a start
    generation INTEGER NOT NULL, -- of the vectors in force
    litter INTEGER NOT NULL, -- a generation that is still to be deleted, or 0
    next_model INTEGER NOT NULL, -- the model being switched to, or 0
    stopped INTEGER NOT NULL
);
INSERT INTO state VALUES (0, 0, 0, 0, '', '', 1, 0, 0, 0);

CREATE TABLE models (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL, -- the model's id as users see it
    file BLOB -- NULL once it has been replaced
);

CREATE TABLE galleries (
    id INTEGER PRIMARY KEY,
    name TEXT UNIQUE, -- NULL while it is being erased
    keep_crops INTEGER NOT NULL,
    created INTEGER NOT NULL,
    subjects INTEGER NOT NULL,
    templates INTEGER NOT NULL,
    swept INTEGER -- while it or its crops are being erased, the last template done
);

CREATE TABLE subjects (
    id INTEGER PRIMARY KEY,
    gallery INTEGER NOT NULL,
    name TEXT NOT NULL,
    metadata TEXT NOT NULL,
    created INTEGER NOT NULL,
    UNIQUE (gallery, name)
);

-- The values in subjects' metadata, in a form whose byte order is their order (see terms.h).
CREATE TABLE terms (
    gallery INTEGER NOT NULL,
    term BLOB NOT NULL,
    subject INTEGER NOT NULL,
    PRIMARY KEY (gallery, term, subject)
) WITHOUT ROWID;

CREATE TABLE templates (
    id INTEGER PRIMARY KEY,
    gallery INTEGER NOT NULL,
    subject INTEGER NOT NULL,
    label TEXT NOT NULL, -- the template's id as users see it
    modality TEXT NOT NULL,
    metadata TEXT NOT NULL,
    fingerprint BLOB,
    created INTEGER NOT NULL,
    UNIQUE (label, gallery)
);
CREATE INDEX templates_by_subject ON templates (subject, id);
CREATE INDEX templates_by_gallery ON templates (gallery, id);

-- Bulky values lie apart, so that a start reads only codes and a search only a few vectors.
-- In these two, place = generation * 2^53 + the template's id.
CREATE TABLE vectors (
    place INTEGER PRIMARY KEY,
    embedding BLOB NOT NULL -- little-endian float32
);

CREATE TABLE codes (
    place INTEGER PRIMARY KEY,
    gallery INTEGER NOT NULL,
    subject INTEGER NOT NULL,
    modality INTEGER NOT NULL, -- an index in the generation's model
    code BLOB NOT NULL
);

CREATE TABLE crops (
    template INTEGER PRIMARY KEY,
    crop BLOB NOT NULL
);

-- None of the three compresses, and the first two are best kept in their rows.
-- postgresql: ALTER TABLE vectors ALTER embedding SET STORAGE EXTERNAL;
-- postgresql: ALTER TABLE codes ALTER code SET STORAGE EXTERNAL;
-- postgresql: ALTER TABLE crops ALTER crop SET STORAGE EXTERNAL;
-- postgresql: ALTER TABLE vectors SET (toast_tuple_target = 8160);
-- postgresql: ALTER TABLE codes SET (toast_tuple_target = 8160);

-- The templates that a model switch has yet to carry over.
CREATE TABLE pending (
    template INTEGER PRIMARY KEY,
    obstacle TEXT -- why it cannot be; NULL until it has been tried
);
CREATE INDEX pending_untried ON pending (template) WHERE obstacle IS NULL;

-- What each daemon follows to keep its index in step (see changes.h).
CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    kind INTEGER NOT NULL,
    gallery INTEGER NOT NULL,
    target INTEGER NOT NULL,
    subject INTEGER NOT NULL
);

-- What a restore must not bring back, by id alone.
CREATE TABLE erasures (
    id INTEGER PRIMARY KEY,
    kind INTEGER NOT NULL,
    target INTEGER NOT NULL
);

CREATE TABLE access_keys (
    id INTEGER PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    name TEXT NOT NULL,
    scope TEXT NOT NULL,
    galleries TEXT, -- a JSON array; NULL means all
    modality TEXT,
    rate REAL NOT NULL,
    created INTEGER NOT NULL,
    revoked INTEGER NOT NULL
);

CREATE TABLE audit (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    key_name TEXT,
    action TEXT,
    request TEXT,
    gallery TEXT,
    outcome TEXT,
    subject INTEGER
);
CREATE INDEX audit_by_subject ON audit (subject, id) WHERE subject IS NOT NULL;
