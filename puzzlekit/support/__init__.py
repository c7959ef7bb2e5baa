"""General tools that know nothing about puzzles: text, files, errors, child processes and limits."""
