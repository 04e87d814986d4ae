"""Real components, started inside the isolation. Each module holds one, with its fixtures."""
