"""Batches of cases, run on a local pool or a cluster."""
