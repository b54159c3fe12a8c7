subdir('files')
subdir('search')
subdir('exec')

needs = [cage, codec, git, pcre2]
shell = declare_dependency(
  link_with: static_library(
    'shell',
    files(
      'charter.c',
      'lines.c',
      'listing.c',
      'operations.c',
      'paths.c',
      'reply.c',
      'scopes.c',
      'serve.c',
    ),
    dependencies: [needs, shell_files, shell_search, shell_exec],
  ),
  dependencies: needs,
)
