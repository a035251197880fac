-- The incidents that people were told of. Each stays listed, though later scores may hide what raised its alarm.
CREATE TABLE announced_incidents (
    dataset_id     bigint NOT NULL REFERENCES datasets ON DELETE CASCADE,
    metric_id      bigint NOT NULL REFERENCES definitions,
    schema_version integer NOT NULL,
    judge_id       bigint NOT NULL REFERENCES definitions,
    started_at     timestamptz NOT NULL,
    detected_at    timestamptz NOT NULL,
    PRIMARY KEY (dataset_id, metric_id, schema_version, judge_id, detected_at)
);
