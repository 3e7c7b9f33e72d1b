"""The windows. No other package imports Qt."""
