"""Given labels: reading the files that hold them, and finding the sounds that their rows name."""
