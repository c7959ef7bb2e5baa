"""Checks a theorem that is proved by recursion on the top letter. The argument is in docs/certificates.md."""
