"""The papers' comparisons of calibrators."""
