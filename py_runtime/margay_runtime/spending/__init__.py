"""What model calls cost, who may spend how much, and what was sent."""
