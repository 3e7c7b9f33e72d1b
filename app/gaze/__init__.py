"""One frame's features, from FA-iTracker."""
