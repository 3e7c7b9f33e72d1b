"""Renders synthetic faces whose gaze is known."""
