-- Revisions whose text is past the dataset's `keep_days`.

ALTER TABLE revisions
    ADD expired_at timestamptz,
    ADD answer_digest bytea,  -- of the answer that expired, by which a resend is known
    -- The digests that tell twins, as they were. An interval counts the items of one question once.
    ADD twin_question text,
    ADD twin_answer text;
-- An answer cannot be younger than its arrival, whatever date it gives.
CREATE INDEX revisions_to_expire ON revisions (dataset_id, least(created_at, received_at)) WHERE expired_at IS NULL;
CREATE INDEX revisions_expired ON revisions (item_id) WHERE expired_at IS NOT NULL;

CREATE TABLE expiry_states (
    dataset_id bigint PRIMARY KEY REFERENCES datasets ON DELETE CASCADE,
    set_at     timestamptz NOT NULL DEFAULT now(),  -- when `keep_days` last changed
    unlogged   integer NOT NULL DEFAULT 0,  -- the items that expired since the last entry in the activity log
    logged_at  timestamptz
);

-- Expired items about which something was written afterwards, such as a late comment. The worker blanks that too.
CREATE TABLE late_texts (item_id bigint NOT NULL);

CREATE FUNCTION note_late_texts() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    IF current_setting('judgeforge.expiring', true) IS DISTINCT FROM 'on' THEN
        INSERT INTO late_texts SELECT item_id FROM revisions
        WHERE item_id = ANY(ARRAY(SELECT DISTINCT item_id FROM written)) AND expired_at IS NOT NULL AND latest;
    END IF;
    RETURN NULL;
END $$;

DO $$
DECLARE
    name text;
    trigger text := 'CREATE TRIGGER late_%1$s AFTER %1$s ON %2$I REFERENCING NEW TABLE AS written '
                    'FOR EACH STATEMENT EXECUTE FUNCTION note_late_texts()';
BEGIN
    FOREACH name IN ARRAY '{scores, calls, human_reviews, upload_rows, feedback, notes, problem_items}'::text[] LOOP
        EXECUTE format(trigger, 'insert', name);
    END LOOP;
    FOREACH name IN ARRAY '{feedback, notes, problem_items}'::text[] LOOP
        EXECUTE format(trigger, 'update', name);
    END LOOP;
END $$;
