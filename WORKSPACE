workspace(name = "spinney")
