"""Stands in for rules_cc."""

load(":defs.bzl", _cc_test = "cc_test")

cc_test = _cc_test
