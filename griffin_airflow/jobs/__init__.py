"""What a job is: its models, its windows, and how its file is read."""
