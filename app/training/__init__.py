"""Trains the bundled models. No other package imports PyTorch."""
