"""From rows to results: the one core behind every door."""
