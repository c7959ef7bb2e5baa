"""Compiles a puzzle's own Python code to LLVM IR. docs/architecture.md follows one class through the stages."""
