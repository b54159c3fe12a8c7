needs = [cage, codec]
shell = declare_dependency(
  link_with: static_library('shell', files('scopes.c'), dependencies: needs),
  dependencies: needs,
)
subdir('search')
subdir('exec')
