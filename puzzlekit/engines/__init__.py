"""Methods that answer questions about any puzzle. None knows a puzzle by name or type."""
