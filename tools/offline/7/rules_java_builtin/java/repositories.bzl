"""Stands in for rules_java, which Bazel 7 loads even where nothing uses it."""

def rules_java_dependencies():
    pass

def rules_java_toolchains():
    pass
