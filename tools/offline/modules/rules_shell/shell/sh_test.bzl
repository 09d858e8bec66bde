"""Stands in for the sh_test of rules_shell."""

def _sh_test(ctx):
    ctx.actions.symlink(
        output = ctx.outputs.executable,
        target_file = ctx.files.srcs[0],
        is_executable = True,
    )
    others = ctx.attr.data + ctx.attr.deps
    runfiles = ctx.runfiles(ctx.files.srcs + ctx.files.data + ctx.files.deps)
    runfiles = runfiles.merge_all([target[DefaultInfo].default_runfiles for target in others])
    return [DefaultInfo(runfiles = runfiles)]

sh_test = rule(
    implementation = _sh_test,
    attrs = {
        "data": attr.label_list(allow_files = True),
        "deps": attr.label_list(),
        "srcs": attr.label_list(allow_files = True, mandatory = True),
    },
    test = True,
)
