"""A plain transformer, as a control for recurrence."""
