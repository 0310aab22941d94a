"""What is kept in OPFS, and how. docs/storage.md describes the format."""
