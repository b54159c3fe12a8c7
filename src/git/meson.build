git = declare_dependency(
  link_with: static_library(
    'git',
    files('config.c', 'index.c', 'keys.c', 'layout.c', 'user.c'),
    dependencies: base,
  ),
  dependencies: base,
)
