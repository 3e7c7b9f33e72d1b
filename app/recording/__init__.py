"""Creates sessions: live recording, protocols, studies, LSL inlets, retracking and importing videos."""
