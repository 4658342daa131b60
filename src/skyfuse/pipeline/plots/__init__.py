"""Pictures of the results. Nothing that trains or scores depends on them."""
