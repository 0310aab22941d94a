"""Skills: reading, keeping and running them. docs/skills.md is their manual."""
