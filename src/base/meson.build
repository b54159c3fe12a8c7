base = declare_dependency(
  link_with: static_library(
    'base',
    files(
      'arena.c',
      'buf.c',
      'clock.c',
      'error.c',
      'file.c',
      'glob.c',
      'id.c',
      'list.c',
      'path.c',
      'processors.c',
      'quote.c',
      'text.c',
      'trail.c',
      'units.c',
      'walk.c',
    ),
    include_directories: headers,
  ),
  include_directories: headers,
)
