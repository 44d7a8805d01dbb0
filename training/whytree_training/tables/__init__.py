"""From a file as people save it to typed columns and a feature matrix."""
