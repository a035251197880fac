-- When feedback last reached its item. A restore keeps what came while it was starting.
ALTER TABLE feedback ADD COLUMN received_at timestamptz;
