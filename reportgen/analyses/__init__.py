"""What the report says: each analysis takes the trial, and any held-out recommendations, and returns its results."""
