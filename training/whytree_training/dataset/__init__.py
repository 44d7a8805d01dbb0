"""From a frame to typed columns, a target and a feature matrix."""
