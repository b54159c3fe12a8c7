shell_files = declare_dependency(
  sources: files(
    'change.c',
    'diff.c',
    'files.c',
    'list.c',
    'read.c',
    'replace.c',
    'save.c',
    'tree.c',
    'write.c',
  ),
)
