"""The Gradient boosting page: one round at a time."""
