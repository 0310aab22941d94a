"""Conversations: their options, their turns, and what callers see of them."""
