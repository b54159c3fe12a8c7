shell_exec = declare_dependency(
  sources: files(
    'background.c',
    'excerpt.c',
    'exec.c',
    'job.c',
    'keepers.c',
    'order.c',
  ),
)
