"""A running cluster, seen from outside through its HTTP API and its router."""
