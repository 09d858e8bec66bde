"""A small workspace whose actions use every kind of input that an execution log can describe."""

RULES = """
def _tree(ctx):
    tree = ctx.actions.declare_directory("tree")
    empty = ctx.actions.declare_directory("empty")
    link = ctx.actions.declare_symlink("link")
    ctx.actions.run_shell(
        outputs = [tree, empty, link],
        command = "mkdir $1/sub; echo a > $1/a; echo b > $1/sub/b; ln -s nowhere $2",
        arguments = [tree.path, link.path],
        mnemonic = "Tree",
    )
    return DefaultInfo(files = depset([tree, empty, link]))

tree = rule(_tree)

def _tool(ctx):
    tool = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.write(tool, '''#!/bin/sh
out=$PWD/$1
cd $0.runfiles
find -L . -type f ! -name MANIFEST | sort | xargs sha256sum > $out
''', is_executable = True)
    runfiles = ctx.runfiles(
        files = ctx.files.data,
        symlinks = {"renamed.txt": ctx.files.data[0]},
        root_symlinks = {"top.txt": ctx.files.data[0]},
    )
    return DefaultInfo(executable = tool, runfiles = runfiles)

tool = rule(_tool, executable = True, attrs = {"data": attr.label_list(allow_files = True)})

def _use(ctx):
    listing = ctx.actions.declare_file("listing.txt")
    ctx.actions.run(
        executable = ctx.executable.tool,
        outputs = [listing],
        arguments = [listing.path],
        mnemonic = "Runfiles",
    )
    joined = ctx.actions.declare_file("joined.txt")
    args = ctx.actions.args().add_all(ctx.files.srcs).use_param_file("%s", use_always = True)
    ctx.actions.run_shell(
        inputs = ctx.files.srcs,
        outputs = [joined],
        command = "for f in $(cat $2); do cat $f || readlink $f; done > $1 2> /dev/null",
        arguments = [joined.path, args],
        mnemonic = "Params",
    )
    return DefaultInfo(files = depset([listing, joined]))

use = rule(_use, attrs = {
    "srcs": attr.label_list(),
    "tool": attr.label(executable = True, cfg = "exec"),
})

def _check(ctx):
    script = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.write(script, "#!/bin/sh\\ngrep -q one pkg/data.txt", is_executable = True)
    return DefaultInfo(executable = script, runfiles = ctx.runfiles(ctx.files.data))

check_test = rule(_check, test = True, attrs = {"data": attr.label_list(allow_files = True)})
"""

BUILD = """
load(":rules.bzl", "check_test", "tool", "tree", "use")

genrule(name = "copy", srcs = ["data.txt"], outs = ["copy.txt"], cmd = "cat $< > $@ # naïve")

genrule(name = "stamp", outs = ["stamp.txt"], cmd = "date +%N > $@")

genrule(
    name = "leak",
    srcs = ["leak.sh"],
    outs = ["leak.txt"],
    cmd = "bash $< > $@",
)

tree(name = "made")

tool(name = "tool", data = ["data.txt", ":copy", ":made"])

use(name = "use", srcs = [":made"], tool = ":tool")

check_test(name = "check", data = ["data.txt"])
"""

FILES = {
    "pkg/rules.bzl": RULES,
    "pkg/BUILD": BUILD,
    "pkg/data.txt": "one\n",
    "pkg/leak.sh": 'cat "$(dirname "$(readlink -f "$0")")/secret.txt"\n',
    "pkg/secret.txt": "undeclared\n",
}
