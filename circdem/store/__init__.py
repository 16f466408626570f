"""Jobs, their stored outcomes, and the output folder."""
