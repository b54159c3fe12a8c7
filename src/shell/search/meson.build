shell_search = declare_dependency(
  sources: files(
    'crew.c',
    'finder.c',
    'ignore.c',
    'matcher.c',
    'needles.c',
    'scan.c',
    'search.c',
    'sieve.c',
    'tally.c',
    'tree.c',
    'wildcard.c',
  ),
)
