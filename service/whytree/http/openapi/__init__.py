"""The API's schema, with each live model's real columns."""
