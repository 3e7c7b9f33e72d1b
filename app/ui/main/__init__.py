"""The main window and its controls."""
