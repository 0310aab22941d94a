"""What the trials share with their short forms in tests/browser."""
