"""From patients to doubly robust scores, making up for who was treated, who was observed and who was enrolled."""
