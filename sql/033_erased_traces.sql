-- Erased traces of a service that had no dataset yet, so that their late spans make no item.
CREATE TABLE erased_stray_traces (
    dataset_key text NOT NULL,
    trace_id    text NOT NULL,
    PRIMARY KEY (trace_id, dataset_key)
);
