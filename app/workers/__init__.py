"""Worker processes, and the tasks that decode and analyse in them."""
