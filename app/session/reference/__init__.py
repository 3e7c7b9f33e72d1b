"""Reference eye trackers: their files, their alignment with a session, and the error against them."""
