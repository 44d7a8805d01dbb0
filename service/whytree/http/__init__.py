"""The HTTP service: JSON routes, the Open Inference Protocol and the page, all on one core."""
