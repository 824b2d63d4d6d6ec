"""The Data page: the selected dataset with a fitted model, so that an edit shows its effect at once."""
