"""Fixations, areas of interest, heatmaps and trials."""
