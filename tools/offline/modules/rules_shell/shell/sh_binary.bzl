"""Stands in for rules_shell, as far as Bazel's own test tools need it."""

def sh_binary(**kwargs):
    native.filegroup(**kwargs)
