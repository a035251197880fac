-- Who reads which answer, and the words by which notes and judges' explanations are found.

-- A reader is a browser, since nobody has to give a name.
ALTER TABLE sample_items ADD COLUMN reader text;  -- who read or skipped it

-- The answer that each reader has open. Nobody else is given it for a while.
CREATE TABLE reading_places (
    dataset_id bigint NOT NULL REFERENCES datasets ON DELETE CASCADE,
    reader     text NOT NULL,
    item_id    bigint NOT NULL REFERENCES items ON DELETE CASCADE,
    opened_at  timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (dataset_id, reader)
);
CREATE INDEX reading_places_by_item ON reading_places (item_id);

ALTER TABLE notes ADD COLUMN words tsvector NOT NULL DEFAULT '';
CREATE INDEX notes_by_word ON notes USING gin (words);

-- The words of all of an item's current explanations. Python splits them, since Postgres folds letter case by the
-- server's locale. With no foreign key, indexing never holds up ingest; `forget_explanations` deletes in its place.
CREATE TABLE explanation_words (
    item_id      bigint PRIMARY KEY,
    answer_since integer NOT NULL,  -- of the answer that was judged
    words        tsvector NOT NULL
);
CREATE INDEX explanations_by_word ON explanation_words USING gin (words);

-- Items whose current scores changed after their words were stored. Judging only appends here, so it never waits.
CREATE TABLE unindexed_items (
    dataset_id bigint NOT NULL,
    item_id    bigint NOT NULL
);
INSERT INTO unindexed_items SELECT dataset_id, id FROM items WHERE id IN (SELECT item_id FROM current_scores);
CREATE INDEX unindexed_by_dataset ON unindexed_items (dataset_id, item_id);

CREATE FUNCTION queue_explanations() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO unindexed_items SELECT DISTINCT dataset_id, item_id FROM changed;
    RETURN NULL;
END $$;
CREATE TRIGGER queue_inserted AFTER INSERT ON current_scores REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION queue_explanations();
CREATE TRIGGER queue_updated AFTER UPDATE ON current_scores REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION queue_explanations();
CREATE TRIGGER queue_deleted AFTER DELETE ON current_scores REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION queue_explanations();

-- A row that is being indexed just now is passed over. Its item is queued again, and loses its words then.
CREATE FUNCTION forget_explanations() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    DELETE FROM explanation_words WHERE item_id = ANY(ARRAY(
        SELECT item_id FROM explanation_words WHERE item_id = ANY(ARRAY(SELECT item_id FROM removed))
        FOR UPDATE SKIP LOCKED));
    RETURN NULL;
END $$;
CREATE TRIGGER forget_explanations AFTER DELETE ON current_scores REFERENCING OLD TABLE AS removed
    FOR EACH STATEMENT EXECUTE FUNCTION forget_explanations();
