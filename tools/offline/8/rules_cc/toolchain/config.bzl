"""The host's gcc, in place of the toolchain that the real rules_cc would detect."""

ToolPathInfo = provider("Where one tool is.", fields = ["name", "path", "type_name"])

def _gcc_config(ctx):
    # buildifier: disable=native-cc-common
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = "gcc",
        compiler = "gcc",
        target_cpu = "k8",
        target_libc = "glibc",
        target_system_name = "local",
        cxx_builtin_include_directories = ["/usr"],
        tool_paths = [
            ToolPathInfo(name = name, path = "/usr/bin/" + name, type_name = "tool_path")
            for name in ("ar", "cpp", "gcc", "gcov", "ld", "nm", "objcopy", "objdump", "strip")
        ],
    )

gcc_config = rule(implementation = _gcc_config)
