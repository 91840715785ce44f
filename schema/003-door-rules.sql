-- What a door's key may admit: whether the face must be live, a filter on subjects' metadata as
-- JSON (NULL for none), and when the key stops working (0 for never).
ALTER TABLE access_keys ADD COLUMN live INTEGER NOT NULL DEFAULT 0;
ALTER TABLE access_keys ADD COLUMN conditions TEXT;
ALTER TABLE access_keys ADD COLUMN expires INTEGER NOT NULL DEFAULT 0;
UPDATE access_keys SET live = 1 WHERE scope = 'decide';
