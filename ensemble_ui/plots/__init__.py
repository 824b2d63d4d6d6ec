"""Scene components that several topics share."""
