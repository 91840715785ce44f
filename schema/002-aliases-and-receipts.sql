-- A subject that lost its last template to another, by a merge or a move. Its audit entries are
-- the survivor's, and erasing the survivor erases it from backups too.
CREATE TABLE aliases (
    subject INTEGER PRIMARY KEY,
    survivor INTEGER NOT NULL
);
CREATE INDEX aliases_by_survivor ON aliases (survivor);

-- On PostgreSQL, each daemon's last commit. It settles a commit whose answer was lost.
CREATE TABLE receipts (
    writer INTEGER PRIMARY KEY,
    receipt INTEGER NOT NULL
);

-- The trail holds a gallery by its id, as it does a subject, so that no name outlives erasure.
-- 1 stands for "default", whose id changes when it is emptied.
ALTER TABLE audit ADD COLUMN gallery_id INTEGER;
UPDATE audit SET gallery = NULL, gallery_id =
    CASE WHEN gallery = 'default' THEN 1 ELSE (SELECT id FROM galleries WHERE name = audit.gallery) END
    WHERE gallery IS NOT NULL;
ALTER TABLE audit DROP COLUMN gallery;

-- Erased crops are recorded from now on, with the kind 'c' (see erase.h).
INSERT INTO erasures
    SELECT (SELECT last_id FROM state) + row_number() OVER (ORDER BY id), 99, id
    FROM galleries WHERE keep_crops = 0;
UPDATE state SET last_id = last_id + (SELECT count(*) FROM galleries WHERE keep_crops = 0);
