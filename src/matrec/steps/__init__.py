"""The work of each job, one module a step, and the runner that DVC and the command line share."""
