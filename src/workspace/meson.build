needs = [cage, codec, git]
workspace = declare_dependency(
  link_with: static_library(
    'workspace',
    files(
      'aside.c',
      'carry.c',
      'custody.c',
      'defaults.c',
      'git_rules.c',
      'harmless.c',
      'hazards.c',
      'hide.c',
      'indexed.c',
      'lease.c',
      'marks.c',
      'memo.c',
      'names.c',
      'placeholder.c',
      'protect.c',
      'repos.c',
      'settle.c',
      'sockets.c',
      'survey.c',
    ),
    dependencies: needs,
  ),
  dependencies: needs,
)
