-- A deleted dataset loses its name and is hidden at once. Its row stays until its items have gone, in batches.

ALTER TABLE datasets ADD deleted boolean NOT NULL DEFAULT false;
