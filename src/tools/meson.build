needs = [gateway]
tools = declare_dependency(
  link_with: static_library(
    'tools',
    files(
      'artifacts.c',
      'ask.c',
      'catalogue.c',
      'changes.c',
      'programs.c',
      'reads.c',
      'registry.c',
      'reply.c',
    ),
    dependencies: needs,
  ),
  dependencies: needs,
)
