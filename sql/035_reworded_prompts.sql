-- A prompt that lost a quote of an erased item has a new hash. The scores given under the earlier one still count.
CREATE TABLE reworded_prompts (
    earlier_hash text NOT NULL,
    present_hash text NOT NULL,
    PRIMARY KEY (present_hash, earlier_hash)
);

-- A dataset with expired items has a state, by which ingest knows to look for resends of them.
INSERT INTO expiry_states (dataset_id)
SELECT DISTINCT dataset_id FROM revisions WHERE expired_at IS NOT NULL ON CONFLICT DO NOTHING;
