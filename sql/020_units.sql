-- Users and conversations as the unit of a figure.

-- `store/units.py` repeats this condition, to tell at once whether a dataset names any unit.
CREATE INDEX revisions_with_unit ON revisions (dataset_id)
    WHERE latest AND (session IS NOT NULL OR group_key IS NOT NULL OR strpos(metadata::text, '"user_id"') > 0);
-- An edit may give an item to another unit, which no rollup shows.
CREATE INDEX revisions_edited_by_time ON revisions (dataset_id, created_at) WHERE latest AND revision > 1;

-- A cache of each day's sums by unit, valid while the fingerprint holds. It has digests of the ids, never the ids.
CREATE TABLE unit_days (
    dataset_id  bigint NOT NULL REFERENCES datasets ON DELETE CASCADE,
    series      text NOT NULL,  -- a digest of the metric, the judge, the segment, and whether of first values
    day         date NOT NULL,
    fingerprint text NOT NULL,
    summary     json NOT NULL,
    units       bytea NOT NULL,
    PRIMARY KEY (dataset_id, series, day)
);
