"""Event camera simulation: near-eye scenes, and scenes without an eye."""
