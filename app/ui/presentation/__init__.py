"""Presenter mode: full-screen pages that explain the methods to an audience."""
