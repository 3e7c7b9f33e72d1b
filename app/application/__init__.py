"""Application state and controllers, without Qt."""
