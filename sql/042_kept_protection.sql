-- The masking and expiry of a deleted dataset. They wait for the next one of its name, which a bot makes by sending.
CREATE TABLE kept_protections (
    name_key      text PRIMARY KEY,
    mask          text NOT NULL,
    mask_patterns text[] NOT NULL,
    keep_days     integer
);
