"""Trains and exports FA-iTracker."""
