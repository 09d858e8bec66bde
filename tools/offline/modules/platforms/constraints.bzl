"""Declares one dimension of a platform."""

def constraints(name, values):
    native.constraint_setting(name = name, visibility = ["//visibility:public"])
    for value in values:
        native.constraint_value(
            name = value,
            constraint_setting = name,
            visibility = ["//visibility:public"],
        )
