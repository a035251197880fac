-- Traces that bots send, from their first span until they expire.

-- A trace names its dataset by key, since a service whose spans hold no model call gets no dataset.
CREATE TABLE traces (
    dataset_key       text NOT NULL,
    trace_id          text NOT NULL,
    dataset_name      text NOT NULL,
    seen              text[] NOT NULL DEFAULT '{}',  -- the ids of its spans, and digests of its log records
    size              bigint NOT NULL DEFAULT 0,  -- of its parts, in bytes
    has_root          boolean NOT NULL DEFAULT false,
    may_change_golden boolean NOT NULL DEFAULT true,  -- false once the ingest key has added to it
    has_item          boolean NOT NULL DEFAULT false,
    held_revision_id  bigint,  -- what it made, while the monitors must not queue that yet
    outcome           text NOT NULL DEFAULT 'waiting',  -- of reading it; 'waiting' while it has parts that are unread
    detail            text NOT NULL DEFAULT '',
    convention        text NOT NULL DEFAULT '',
    heard_at          timestamptz NOT NULL DEFAULT now(),  -- when it last got something new
    due_at            timestamptz,  -- when the worker has to look at it
    PRIMARY KEY (dataset_key, trace_id),
    CHECK (held_revision_id IS NULL OR due_at IS NOT NULL)
);
CREATE INDEX traces_by_time ON traces (heard_at);
CREATE INDEX traces_due ON traces (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX traces_holding ON traces (held_revision_id) WHERE held_revision_id IS NOT NULL;

-- What one request added to a trace.
CREATE TABLE trace_parts (
    dataset_key text NOT NULL,
    trace_id    text NOT NULL,
    content     bytea NOT NULL,
    FOREIGN KEY (dataset_key, trace_id) REFERENCES traces ON DELETE CASCADE
);
CREATE INDEX trace_parts_by_trace ON trace_parts (dataset_key, trace_id);

-- Deleted items whose id is that of a trace, so that spans which come again do not bring them back.
CREATE TABLE erased_traces (
    dataset_id bigint NOT NULL REFERENCES datasets ON DELETE CASCADE,
    trace_id   text NOT NULL,
    PRIMARY KEY (dataset_id, trace_id)
);

-- When an exporter was last refused for each reason. It holds nothing that the sender wrote.
CREATE TABLE trace_refusals (
    reason     text PRIMARY KEY,
    refused_at timestamptz NOT NULL
);
