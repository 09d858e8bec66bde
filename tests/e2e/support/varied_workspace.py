"""A workspace with each kind of input and output, which builds offline with Bazel 7, 8 and 9."""

RULES = r"""
def _step(ctx):
    declare = getattr(ctx.actions, "declare_" + ctx.attr.makes)
    out = declare(ctx.label.name + ".out")
    args = ctx.actions.args()
    args.add_all([out], expand_directories = False)
    more = ctx.actions.args()
    more.add_all(ctx.files.srcs)
    if ctx.attr.param_file:
        more.use_param_file("@%s", use_always = True)
        more.set_param_file_format("multiline")
    ctx.actions.run_shell(
        command = "set -e; OUT=$1; shift; " + ctx.attr.cmd,
        arguments = [args, more],
        inputs = ctx.files.srcs,
        tools = [tool[DefaultInfo].files_to_run for tool in ctx.attr.tools],
        outputs = [out],
        env = {"PATH": "/usr/bin:/bin"},
        execution_requirements = {tag: "1" for tag in ctx.attr.needs},
        mnemonic = "Step",
    )
    return [DefaultInfo(files = depset([out]))]

step = rule(_step, attrs = {
    "cmd": attr.string(),
    "makes": attr.string(default = "file"),
    "needs": attr.string_list(),
    "param_file": attr.bool(),
    "srcs": attr.label_list(allow_files = True),
    "tools": attr.label_list(cfg = "target"),
})

def _script(ctx):
    ctx.actions.write(ctx.outputs.executable, "#!/bin/bash\nset -e\n" + ctx.attr.cmd, True)
    renamed = {"renamed.txt": ctx.files.data[0]} if ctx.files.data else {}
    return [DefaultInfo(runfiles = ctx.runfiles(ctx.files.data, root_symlinks = renamed))]

_SCRIPT = {"cmd": attr.string(), "data": attr.label_list(allow_files = True)}
script = rule(_script, attrs = _SCRIPT, executable = True)
script_test = rule(_script, attrs = _SCRIPT, test = True)

def _work(ctx):
    out = ctx.actions.declare_file(ctx.label.name + ".out")
    args = ctx.actions.args().add(out).use_param_file("@%s", use_always = True)
    ctx.actions.run(
        executable = ctx.file.worker,
        arguments = [args],
        outputs = [out],
        execution_requirements = {"supports-workers": "1", "requires-worker-protocol": "json"},
        mnemonic = "Work",
    )
    return [DefaultInfo(files = depset([out]))]

work = rule(_work, attrs = {
    "worker": attr.label(default = "//:worker.py", allow_single_file = True),
})
"""

WORKER = """#!/usr/bin/python3
import json, sys
for line in sys.stdin:
    open(json.loads(line)["arguments"][0], "w").write("worked")
    print(json.dumps({"exitCode": 0}), flush=True)
"""

LOAD = 'load("//:rules.bzl", "script", "script_test", "step", "work")\n'

VARIED = r"""
DATA = glob(["data/*.txt"])
genrule(name = "plain", srcs = DATA, outs = ["plain.txt"], cmd = "cat varied/data/*.txt > $@")
genrule(name = "two", outs = ["deep/er/a", "b"], cmd = "for f in $(OUTS); do echo $$f > $$f; done")
genrule(name = "program", outs = ["program.sh"], executable = True, cmd = "echo true > $@")
step(name = "tree", makes = "directory", srcs = DATA,
     cmd = "mkdir $OUT/sub $OUT/empty; cp varied/data/*.txt $OUT/sub; echo top > $OUT/top")
step(name = "empty_tree", makes = "directory", cmd = "test -d $OUT")
step(name = "from_trees", srcs = [":tree", ":empty_tree"],
     cmd = "(cd ${OUT%/*}; find -L tree.out empty_tree.out | sort; cat tree.out/sub/*) > $OUT")
step(name = "params", srcs = DATA + [":tree"], param_file = True, cmd = "cat ${1#@} > $OUT")
step(name = "link", makes = "symlink", cmd = "ln -s ../nowhere/at/all $OUT")
step(name = "from_link", srcs = [":link"], cmd = "readlink $1 > $OUT")
step(name = "source_folder", srcs = ["folder"], cmd = "cat $1/inner.txt > $OUT")
script(name = "tool", data = DATA + [":tree", ":link"],
       cmd = "cd $0.runfiles; find . ! -type d | sort; cat renamed.txt */varied/tree.out/top")
step(name = "runfiles", tools = [":tool"], cmd = "${OUT%/*}/tool > $OUT")
step(name = "layout", srcs = DATA + [":plain"],
     cmd = "find . -printf '%y %p\\n' | sort > /tmp/all; cp /tmp/all $OUT")
step(name = "setting",
     cmd = "(env | grep -v PWD= | sort; umask; id -u; cat; echo é $'\\xff') > $OUT")
step(name = "many", srcs = glob(["many/**"]), cmd = "cat $@ > $OUT; touch varied/many/scratch")
step(name = "mapped", srcs = [":plain", ":tree"], needs = ["supports-path-mapping"],
     cmd = "(echo $OUT $1; cat \"$@\") > $OUT")
step(name = "mapped_tree", makes = "directory", needs = ["supports-path-mapping"],
     cmd = "echo $OUT > $OUT/where")
"""

FILES = {
    "BUILD": 'exports_files(["worker.py"])',
    "rules.bzl": RULES,
    "worker.py": WORKER,
    "varied/BUILD": LOAD + VARIED,
    "varied/data/a.txt": "alpha\n",
    "varied/data/b é.txt": "beta\n",
    "varied/folder/inner.txt": "inner\n",
    **{f"varied/many/{n % 7}/{n}": f"{n}\n" for n in range(600)},
}
