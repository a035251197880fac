-- A score counts again when its item goes back to the texts that it was given to, as a label does.

-- The number by which an item's answer is known: the revision that first had it.
CREATE FUNCTION answer_at(item bigint, number integer) RETURNS integer LANGUAGE sql STABLE PARALLEL SAFE COST 5 AS $$
    SELECT coalesce(same_answer_as, answer_since) FROM revisions WHERE (item_id, revision) = (item, number)
$$;

CREATE INDEX earlier_revisions_by_session ON revisions (dataset_id, session) WHERE NOT latest AND session IS NOT NULL;

-- The turns that a conversation had at some moment, in order and each with its answer: all, or those up to one.
CREATE FUNCTION turns_at(dataset bigint, of_session uuid, moment timestamptz, up_to bigint) RETURNS text
LANGUAGE sql STABLE AS $$
    WITH turns AS (
        SELECT item_id, created_at, coalesce(same_answer_as, answer_since) AS answer FROM revisions
        WHERE (dataset_id, session) = (dataset, of_session) AND latest AND received_at <= moment
        UNION ALL
        SELECT item_id, created_at, coalesce(same_answer_as, answer_since) FROM revisions r
        WHERE (dataset_id, session) = (dataset, of_session) AND NOT latest AND received_at <= moment
          AND (SELECT received_at FROM revisions WHERE (item_id, revision) = (r.item_id, r.revision + 1)) > moment)
    SELECT string_agg(item_id || ':' || answer, ' ' ORDER BY created_at, item_id) FROM turns
    WHERE up_to IS NULL OR (created_at, item_id) <= (SELECT created_at, item_id FROM turns WHERE item_id = up_to)
$$;

-- False where the conversation is surely as it was at that moment, which is quick to tell.
CREATE FUNCTION may_have_changed(dataset bigint, of_session uuid, moment timestamptz) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT EXISTS (SELECT FROM revisions WHERE (dataset_id, session) = (dataset, of_session) AND NOT latest)
        OR EXISTS (SELECT FROM revisions WHERE (dataset_id, session) = (dataset, of_session) AND latest
                   AND received_at > moment)
$$;

-- Whether a turn belongs before one that was stored earlier. Whole rows are compared and sorts are off, which leaves
-- only the sessions' index: the planner would search all of a dataset that is too new to have statistics.
CREATE FUNCTION is_late_turn(dataset bigint, of_session uuid, said_at timestamptz, item bigint, came_at timestamptz)
RETURNS boolean LANGUAGE plpgsql STABLE
SET enable_sort = off SET enable_incremental_sort = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    PERFORM FROM revisions WHERE latest AND session IS NOT NULL AND received_at <> came_at
        AND (dataset_id, session, created_at, item_id) > (dataset, of_session, said_at, item)
        AND (dataset_id, session) <= (dataset, of_session)
    ORDER BY dataset_id, session, created_at, item_id LIMIT 1;
    RETURN FOUND;
END $$;

-- Of these new revisions, the first in each conversation if it is late. Every ingested turn asks, so the plan is kept.
CREATE FUNCTION late_turns(revision_ids bigint[]) RETURNS SETOF bigint
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY SELECT id FROM (
        SELECT DISTINCT ON (session) id, dataset_id, session, created_at, item_id, received_at FROM revisions
        WHERE id = ANY(revision_ids) AND session IS NOT NULL ORDER BY session, created_at, item_id OFFSET 0) AS first
    WHERE is_late_turn(dataset_id, session, created_at, item_id, received_at);
END $$;

-- Set where `scored_at` is a file's, which says nothing of the turns that were stored then.
ALTER TABLE scores ADD COLUMN stored_at timestamptz;

-- A label may name the conversation that was on the screen.
CREATE OR REPLACE FUNCTION note_conversation() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF (SELECT spec ->> 'scope' FROM versions WHERE id = NEW.metric_version_id) = 'conversation' THEN
        NEW.conversation := coalesce(NEW.conversation, conversation_at(NEW.item_id));
    END IF;
    RETURN NEW;
END $$;

-- How well a score fits its item now: 2 for all the texts that its metric reads, 1 where only the reference or context
-- is another, and 0 for another answer or conversation.
CREATE FUNCTION score_fit(score_id bigint) RETURNS integer
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN (
        SELECT CASE
            WHEN coalesce(given.same_answer_as, given.answer_since) <> coalesce(r.same_answer_as, r.answer_since) THEN 0
            WHEN v.spec ->> 'scope' = 'conversation' AND given.session IS DISTINCT FROM r.session THEN 0
            WHEN v.spec ->> 'scope' = 'conversation' AND may_have_changed(r.dataset_id, r.session, read.at)
             AND turns_at(r.dataset_id, r.session, read.at, r.item_id)
                 IS DISTINCT FROM turns_at(r.dataset_id, r.session, 'infinity', r.item_id) THEN 0
            WHEN 'true' IN (v.spec ->> 'requires_reference', v.spec ->> 'sees_all')
             AND given.reference IS DISTINCT FROM r.reference THEN 1
            WHEN 'true' IN (v.spec ->> 'requires_context', v.spec ->> 'sees_all')
             AND given.context::text IS DISTINCT FROM r.context::text THEN 1
            ELSE 2 END
        FROM scores s
        JOIN revisions given ON (given.item_id, given.revision) = (s.item_id, s.revision)
        JOIN revisions r ON r.item_id = s.item_id AND r.latest
        JOIN versions v ON v.id = s.metric_version_id
        CROSS JOIN greatest(coalesce(s.stored_at, s.scored_at), given.received_at) AS read (at)
        WHERE s.id = score_id);
END $$;

-- Current is the score that fits best, and of those the newest on the newest revision. A call that fails does not
-- push out a value that the same judge version gave to the same revision, or turns, on the same metric version.
CREATE FUNCTION choose_current(
    item_ids bigint[], metric_ids bigint[], judge_ids bigint[], orderings text[], after_an_edit boolean)
RETURNS void LANGUAGE plpgsql SET enable_seqscan = off SET enable_mergejoin = off
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    of_conversations bigint[] := ARRAY(
        SELECT definition_id FROM versions
        WHERE definition_id = ANY(ARRAY(SELECT DISTINCT unnest(metric_ids))) AND spec ->> 'scope' = 'conversation');
BEGIN
    INSERT INTO current_scores AS t
    SELECT k.item_id, k.metric_id, k.judge_id, now_.id, first_.id, r.dataset_id, r.created_at, now_.number,
           now_.metric_schema_version, k.ordering, now_.status, now_.bucket
    FROM unnest(item_ids, metric_ids, judge_ids, orderings) AS k (item_id, metric_id, judge_id, ordering)
    CROSS JOIN LATERAL (SELECT revision FROM revisions WHERE item_id = k.item_id AND latest LIMIT 1) AS item
    CROSS JOIN LATERAL (
        SELECT s.id, s.revision, s.number, s.metric_schema_version, s.status, s.bucket FROM scores s
        WHERE (s.item_id, s.metric_id, s.judge_id, s.ordering) = (k.item_id, k.metric_id, k.judge_id, k.ordering)
          AND s.counts
          AND (s.status <> 'failed' OR s.failure = 'no_majority' OR NOT EXISTS (
              SELECT FROM scores o
              WHERE (o.item_id, o.revision, o.metric_version_id, o.judge_version_id, o.ordering)
                  = (s.item_id, s.revision, s.metric_version_id, s.judge_version_id, s.ordering)
                AND o.counts AND o.status = 'ok'
                AND (k.metric_id <> ALL(of_conversations) OR score_fit(o.id) > 0) OFFSET 0))
        -- An item's own texts cannot have come back before its third revision.
        ORDER BY CASE WHEN after_an_edit OR item.revision > 2 OR k.metric_id = ANY(of_conversations)
                      THEN score_fit(s.id) END DESC,
                 s.revision DESC, s.scored_at DESC, s.id DESC LIMIT 1
    ) AS now_
    LEFT JOIN LATERAL (
        SELECT s.id FROM scores s
        WHERE (s.item_id, s.metric_id, s.judge_id, s.ordering) = (k.item_id, k.metric_id, k.judge_id, k.ordering)
          AND s.counts AND s.status = 'ok'
        ORDER BY s.scored_at, s.id + 0 LIMIT 1
    ) AS first_ ON true
    CROSS JOIN LATERAL (
        SELECT dataset_id, created_at FROM revisions WHERE item_id = k.item_id AND revision = now_.revision LIMIT 1
    ) AS r
    ORDER BY 1, 2, 3, k.ordering
    ON CONFLICT (item_id, metric_id, judge_id, ordering) DO UPDATE
    SET score_id = excluded.score_id, first_score_id = excluded.first_score_id, created_at = excluded.created_at,
        number = excluded.number, schema_version = excluded.schema_version, status = excluded.status,
        bucket = excluded.bucket;
END $$;

CREATE OR REPLACE FUNCTION keep_current() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM choose_current(array_agg(item_id), array_agg(metric_id), array_agg(judge_id), array_agg(ordering), false)
    FROM (SELECT DISTINCT item_id, metric_id, judge_id, ordering FROM added WHERE counts) AS scored
    HAVING count(*) > 0;
    RETURN NULL;
END $$;

-- Of these revisions, those that may bring earlier texts back have their items' current scores chosen anew.
CREATE FUNCTION bring_scores_back(revision_ids bigint[]) RETURNS void LANGUAGE sql AS $$
    SELECT choose_current(array_agg(item_id), array_agg(metric_id), array_agg(judge_id), array_agg(ordering), true)
    FROM (
        SELECT item_id, metric_id, judge_id, ordering FROM current_scores
        WHERE item_id = ANY(ARRAY(
            SELECT item_id FROM revisions WHERE id = ANY(revision_ids) AND revision > 2
              AND (same_answer_as IS NOT NULL OR edit IN ('gold_edit', 'context_edit'))))
        ORDER BY 1, 2, 3, 4 FOR UPDATE) AS scored
    HAVING count(*) > 0
$$;

SELECT bring_scores_back(ARRAY(SELECT id FROM revisions WHERE latest AND revision > 2));
