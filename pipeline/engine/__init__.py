"""The backend that runs every job, on a local pool or a cluster."""
