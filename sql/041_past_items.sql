-- Counts apart the statements that changed which items are over a day old, or their tags. A count of such items can
-- then be kept while traffic goes on.
ALTER TABLE dataset_changes ADD COLUMN of_past_items bigint NOT NULL DEFAULT 0;
CREATE INDEX changes_of_past_items ON dataset_changes (dataset_id) WHERE of_past_items > 0;

-- A later revision replaces one whose time is not at hand.
CREATE FUNCTION count_new_revisions() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO dataset_changes (dataset_id, of_past_items)
    SELECT dataset_id, bool_or(revision > 1 OR created_at < clock_timestamp() - interval '1 day')::integer
    FROM changed GROUP BY dataset_id;
    RETURN NULL;
END $$;
DROP TRIGGER count_insert ON revisions;
CREATE TRIGGER count_insert AFTER INSERT ON revisions REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION count_new_revisions();

CREATE FUNCTION count_deleted_items() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO dataset_changes (dataset_id, of_past_items) SELECT DISTINCT dataset_id, 1 FROM changed;
    RETURN NULL;
END $$;
DROP TRIGGER count_delete ON items;
CREATE TRIGGER count_delete AFTER DELETE ON items REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION count_deleted_items();

-- Expiry, pseudonyms and a trace's late spans change a revision in its place.
CREATE FUNCTION count_moved_revision() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO dataset_changes (dataset_id, of_past_items) VALUES (NEW.dataset_id, 1);
    RETURN NULL;
END $$;
CREATE TRIGGER count_move AFTER UPDATE OF created_at, tags ON revisions FOR EACH ROW
    WHEN ((OLD.created_at, OLD.tags) <> (NEW.created_at, NEW.tags)
          AND least(OLD.created_at, NEW.created_at) < clock_timestamp() - interval '1 day')
    EXECUTE FUNCTION count_moved_revision();
