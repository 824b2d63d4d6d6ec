"""The setting types, the form that reads them from a link, and the available datasets and methods."""
