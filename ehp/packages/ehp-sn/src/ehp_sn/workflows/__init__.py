"""What takes several stages: reproducing, comparing, running as jobs, and inspecting."""
