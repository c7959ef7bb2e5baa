"""IDA* on pieces, with pattern databases that grow as the search does."""
