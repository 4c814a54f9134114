"""What each result depends on. DVC and the command line both decide by it what to run again."""
