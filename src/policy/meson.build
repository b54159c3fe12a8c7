needs = [codec, pcre2]
policy = declare_dependency(
  link_with: static_library(
    'policy',
    files(
      'action.c',
      'builtin.c',
      'describe.c',
      'host.c',
      'judge.c',
      'match.c',
      'policy.c',
      'regex.c',
      'value.c',
    ),
    dependencies: needs,
  ),
  dependencies: needs,
)
