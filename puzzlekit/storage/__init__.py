"""The parts of stored files that do not depend on any search."""
