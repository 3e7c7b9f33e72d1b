"""Stand mode: a full-screen kiosk for consecutive visitors that stores no data."""
