shell_exec = declare_dependency(sources: files('exec.c'))
