-- Copies whose masked source was deleted. They go on being masked as it was.
CREATE TABLE kept_masks (
    item_id  bigint NOT NULL REFERENCES items ON DELETE CASCADE,
    patterns text[] NOT NULL,
    PRIMARY KEY (item_id, patterns)
);
