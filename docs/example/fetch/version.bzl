"""A repository whose one file holds the project's version."""

def _version_repository(ctx):
    # Planted mistake: Bazel cannot see that `cat` reads this file, and nothing watches it.
    result = ctx.execute(["cat", "%s/fetch/VERSION" % ctx.workspace_root])
    ctx.file("version.txt", result.stdout)
    ctx.file("BUILD.bazel", 'exports_files(["version.txt"])')

version_repository = repository_rule(implementation = _version_repository)
