-- A key's own false match rate, or 0 for the daemon's.
ALTER TABLE access_keys ADD COLUMN false_match_rate REAL NOT NULL DEFAULT 0;
