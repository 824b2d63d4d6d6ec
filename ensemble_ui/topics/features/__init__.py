"""The Many features page, which fits every column of a table."""
