"""Stands in for the probe of the host. Nothing that builds offline asks for its processor."""

HOST_CONSTRAINTS = ["@platforms//os:linux"]
