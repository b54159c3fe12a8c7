shell_search = declare_dependency(sources: files('search.c'))
