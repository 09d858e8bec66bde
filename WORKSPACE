workspace(name = "spinney")

load("//tools/strategy:sdk.bzl", "strategy_sdk")

strategy_sdk(name = "strategy_sdk")
