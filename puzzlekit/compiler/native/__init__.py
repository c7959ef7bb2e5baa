"""Compiles a puzzle's own Python to LLVM's language. docs/architecture.md explains how."""
