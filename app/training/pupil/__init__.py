"""Training and export of the pupil networks, FAPNet and PEPNet."""
