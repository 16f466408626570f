"""What each command does: plan, run and publish."""
