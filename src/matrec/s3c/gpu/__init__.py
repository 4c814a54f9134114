"""What S3C does differently on a GPU."""
