"""IDA* on pieces that slide or turn, with pattern databases that grow as the search goes on."""
