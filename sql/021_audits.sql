-- What a predictor expected of the labels when an audit was drawn. It holds numbers only, and never changes.
CREATE TABLE audit_forecasts (
    draw_id        bigint NOT NULL REFERENCES audit_draws ON DELETE CASCADE,
    metric_id      bigint NOT NULL REFERENCES definitions,
    schema_version integer NOT NULL,
    judge_id       bigint NOT NULL REFERENCES definitions,  -- the row is about the items that this judge had scored
    looked_at      double precision NOT NULL,  -- the share of the draw's population that was predicted
    days           json NOT NULL,  -- [day as an ordinal, items, sum of predictions, sum of their squares]
    drawn          json NOT NULL,  -- [item id, prediction, its expected error]
    PRIMARY KEY (draw_id, metric_id, judge_id)
);

-- The default monitor takes its anchors from its own first items.
UPDATE monitors m SET spec = jsonb_set(m.spec::jsonb, '{anchors}', to_jsonb(d.name))
FROM datasets d WHERE d.id = m.dataset_id AND m.origin = 'default' AND m.spec ->> 'anchors' IS NULL;

-- An edit makes the default monitor the user's own. Its anchors stay as sparing as they were.
ALTER TABLE monitors ADD COLUMN began_as_default boolean NOT NULL DEFAULT false;
UPDATE monitors SET began_as_default = true WHERE origin = 'default';
