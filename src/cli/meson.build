needs = [control]
cli = declare_dependency(
  link_with: static_library(
    'cli',
    files(
      'command.c',
      'commands.c',
      'help.c',
    ),
    dependencies: needs,
  ),
  dependencies: needs,
)
