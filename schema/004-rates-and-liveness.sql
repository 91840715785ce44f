-- A key's own false match rate, or 0 for the daemon's.
ALTER TABLE access_keys ADD COLUMN false_match_rate REAL NOT NULL DEFAULT 0;

-- Whether frames with no colour must show a turn of the head. A key for a night camera used to
-- test nothing by night, and its door sends single frames, so it stays as it was.
ALTER TABLE access_keys ADD COLUMN live_at_night INTEGER NOT NULL DEFAULT 0;
UPDATE access_keys SET live_at_night = live WHERE modality IS NULL OR lower(modality) <> 'nir';

-- The test of liveness that a decision made: 'texture', 'turn', or NULL for none.
ALTER TABLE audit ADD COLUMN liveness_test TEXT;
