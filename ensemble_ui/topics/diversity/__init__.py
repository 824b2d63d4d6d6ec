"""The Diversity page: the effect of ensemble diversity, its measures, and ways to increase it."""
