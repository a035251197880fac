-- Masking: whose choice it was, when it changed, and the key of stored placeholders.

-- False while the mask is only the default for live traffic, which a file that fills the dataset takes back.
ALTER TABLE datasets ADD mask_chosen boolean NOT NULL DEFAULT false;

-- When judges began to get other text. The charts mark it.
CREATE TABLE mask_changes (
    dataset_id bigint NOT NULL REFERENCES datasets ON DELETE CASCADE,
    changed_at timestamptz NOT NULL DEFAULT now(),
    change     text NOT NULL CHECK (change IN ('on', 'off', 'patterns'))
);

-- Made on first use. It travels with a backup, so that a restored user can still be found and erased.
CREATE TABLE masking_key (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    key      bytea NOT NULL
);

-- The patterns under which this prompt's items were masked. Null: they were sent as they are.
ALTER TABLE prompts ADD mask_patterns text[];

-- The patterns that were in force under `store`. A user id that one of them masked is found by it after it is gone.
CREATE TABLE stored_patterns (
    patterns text[] NOT NULL
);
