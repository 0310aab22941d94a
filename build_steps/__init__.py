"""The steps of build.py. They need the standard library alone."""
