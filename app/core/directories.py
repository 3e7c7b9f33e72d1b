"""The directory that stores settings and profiles."""

from platformdirs import user_data_path

DATA_DIRECTORY = user_data_path("foveate", appauthor=False)
