-- Sorting and filtering by a category. Numbers and pass or fail have `current_by_number`, and pay nothing for this.
-- `store/selection.py` repeats the pattern, so that the planner knows when the index applies.
CREATE INDEX current_by_category ON current_scores (dataset_id, metric_id, judge_id, bucket, created_at)
    WHERE bucket !~ '^(-?[0-9]|true$|false$|$)';
