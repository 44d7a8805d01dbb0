"""Results as JSON and as text; rules as text, SQL and pictures."""
