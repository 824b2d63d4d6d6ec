"""The Compare page: two to four methods on one dataset."""
