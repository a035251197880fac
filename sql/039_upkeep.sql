-- Counts the statements that changed a dataset, so that upkeep can pass over an idle one. Writers only add rows, and
-- so never wait for each other. There is no foreign key, since deleting a dataset is counted too.
CREATE TABLE dataset_changes (
    dataset_id bigint NOT NULL,
    n          bigint NOT NULL DEFAULT 1
);

-- The state of a dataset for which a part of the upkeep was last done.
CREATE TABLE upkeep_marks (
    dataset_id bigint NOT NULL REFERENCES datasets ON DELETE CASCADE,
    part       text NOT NULL,
    mark       text NOT NULL,
    PRIMARY KEY (dataset_id, part)
);

CREATE FUNCTION count_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO dataset_changes (dataset_id) SELECT DISTINCT dataset_id FROM changed;
    RETURN NULL;
END $$;

-- The rollups stand for the scores. An edit of an item is a new revision.
DO $$
DECLARE
    name text;
    event text;
BEGIN
    FOR name, event IN
        SELECT * FROM
            unnest('{rollups, human_reviews, review_tasks, feedback, release_notes, problems, bridges}'::text[]) AS t,
            unnest('{INSERT, UPDATE, DELETE}'::text[]) AS e
        UNION ALL VALUES ('revisions', 'INSERT'), ('items', 'DELETE'), ('segments', 'UPDATE')
    LOOP
        EXECUTE format(
            'CREATE TRIGGER %I AFTER %s ON %I REFERENCING %s TABLE AS changed '
            'FOR EACH STATEMENT EXECUTE FUNCTION count_change()',
            'count_' || lower(event), event, name, CASE event WHEN 'DELETE' THEN 'OLD' ELSE 'NEW' END);
    END LOOP;
END $$;
