-- An agent's steps, and the turns that make one conversation.

ALTER TABLE revisions
    ADD COLUMN steps json,
    ADD COLUMN tools json,
    ADD COLUMN session uuid,  -- a digest of metadata.session_id
    -- Set where an upgrade rearranged an item's messages: its input, outputs and metadata as they were stored.
    ADD COLUMN as_sent json;

CREATE FUNCTION session_of(metadata json) RETURNS uuid LANGUAGE sql IMMUTABLE AS $$
    SELECT md5(nullif(btrim(metadata ->> 'session_id'), ''))::uuid
$$;

UPDATE revisions SET session = session_of(metadata)
WHERE strpos(metadata::text, '"session_id"') > 0 AND session_of(metadata) IS NOT NULL;
CREATE INDEX revisions_by_session ON revisions (dataset_id, session, created_at, item_id)
    WHERE latest AND session IS NOT NULL;

-- When judges began to get this dataset's conversations in another form. The charts mark it.
ALTER TABLE datasets ADD COLUMN reformed_at timestamptz;

-- Conversations with a turn that their monitor has yet to judge. Each is queued once it has been quiet.
CREATE TABLE open_conversations (
    monitor_id bigint NOT NULL REFERENCES monitors ON DELETE CASCADE,
    session    uuid NOT NULL,
    spoke_at   timestamptz NOT NULL,  -- the time of its last turn
    noted_at   timestamptz NOT NULL,  -- when a turn last arrived
    PRIMARY KEY (monitor_id, session)
);

-- A metric's scope is part of its scale: a value for a turn is none for its conversation.
CREATE OR REPLACE VIEW scales AS
SELECT metric_id, schema_version, min(schema_version) OVER (PARTITION BY metric_id, scale, of_conversations) AS same_as,
       of_conversations
FROM (
    SELECT DISTINCT ON (v.definition_id, v.schema_version) v.definition_id AS metric_id, v.schema_version,
           jsonb_build_array(spec -> 'type', spec -> 'min', spec -> 'max', spec -> 'step', ARRAY(
               SELECT json_array_elements_text(spec -> 'categories') ORDER BY 1)) AS scale,
           (spec ->> 'scope' = 'conversation') IS TRUE AS of_conversations
    FROM versions v JOIN definitions d ON d.id = v.definition_id
    WHERE d.kind = 'metric' AND v.version IS NOT NULL
) AS each;

-- What a conversation consists of: each turn with its answer. Null unless this item is its last turn.
CREATE FUNCTION conversation_at(item bigint) RETURNS uuid LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN (array_agg(turn.item_id ORDER BY turn.created_at DESC, turn.item_id DESC))[1] = item THEN
        md5(string_agg(turn.item_id || ':' || coalesce(turn.same_answer_as, turn.answer_since), ' '
                       ORDER BY turn.created_at, turn.item_id))::uuid END
    FROM revisions r CROSS JOIN LATERAL (
        SELECT * FROM revisions t WHERE (t.dataset_id, t.session) = (r.dataset_id, r.session) AND t.latest
        UNION ALL SELECT r.* WHERE r.session IS NULL) AS turn
    WHERE r.item_id = item AND r.latest
$$;

-- Set for a conversation's label, which counts while the conversation is the same.
ALTER TABLE human_reviews ADD COLUMN conversation uuid;
CREATE FUNCTION note_conversation() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF (SELECT spec ->> 'scope' FROM versions WHERE id = NEW.metric_version_id) = 'conversation' THEN
        NEW.conversation := conversation_at(NEW.item_id);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER note_conversation BEFORE INSERT ON human_reviews FOR EACH ROW EXECUTE FUNCTION note_conversation();

CREATE OR REPLACE VIEW latest_labels AS
SELECT DISTINCT ON (h.dataset_id, h.metric_id, h.item_id, scale, h.rater, h.lane, h.settles)
       h.id, h.dataset_id, h.item_id, h.revision, h.metric_id, h.metric_version_id, h.metric_schema_version, h.rater,
       h.by_model, h.value, h.note, h.lane, h.chance, h.settles, h.rated_at, h.fingerprint, s.same_as AS scale
FROM human_reviews h
JOIN revisions r ON r.item_id = h.item_id AND r.latest
JOIN scales s ON (s.metric_id, s.schema_version) = (h.metric_id, h.metric_schema_version)
WHERE (h.revision >= r.answer_since OR r.same_answer_as = (
        SELECT coalesce(same_answer_as, answer_since) FROM revisions
        WHERE (item_id, revision) = (h.item_id, h.revision)))
  AND (NOT s.of_conversations OR h.conversation = conversation_at(h.item_id))
ORDER BY h.dataset_id, h.metric_id, h.item_id, scale, h.rater, h.lane, h.settles,
         h.revision DESC, h.rated_at DESC, h.id DESC;

-- A conversation has one current score for each metric and judge: that of its latest judged turn.
-- Triggers fire by name, so this one follows keep_current.
CREATE FUNCTION keep_latest_turn() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    of_conversations bigint[] := ARRAY(
        SELECT id FROM versions
        WHERE id = ANY(ARRAY(SELECT DISTINCT metric_version_id FROM added)) AND spec ->> 'scope' = 'conversation');
BEGIN
    IF cardinality(of_conversations) = 0 THEN RETURN NULL; END IF;
    DELETE FROM current_scores c USING (
        SELECT DISTINCT scored.*
        FROM added a
        JOIN revisions own ON own.item_id = a.item_id AND own.latest AND own.session IS NOT NULL
        CROSS JOIN LATERAL (
            SELECT s.item_id, s.metric_id, s.judge_id, s.ordering
            FROM revisions turn JOIN current_scores s ON s.item_id = turn.item_id
            WHERE (turn.dataset_id, turn.session) = (own.dataset_id, own.session) AND turn.latest
              AND (s.metric_id, s.judge_id, s.ordering, s.schema_version)
                = (a.metric_id, a.judge_id, a.ordering, a.metric_schema_version)
            ORDER BY turn.created_at DESC, turn.item_id DESC OFFSET 1
        ) AS scored
        WHERE a.counts AND a.metric_version_id = ANY(of_conversations)
    ) AS earlier
    WHERE (c.item_id, c.metric_id, c.judge_id, c.ordering)
        = (earlier.item_id, earlier.metric_id, earlier.judge_id, earlier.ordering);
    RETURN NULL;
END $$;
CREATE TRIGGER keep_latest_turn AFTER INSERT ON scores REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION keep_latest_turn();
