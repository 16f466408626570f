"""What a run consists of and where it is kept; free of Luigi and Docker."""
