"""The steps of build.py. They need the standard library alone, but for the hook that hatchling runs."""
