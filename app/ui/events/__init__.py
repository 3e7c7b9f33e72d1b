"""The event-camera panel."""
