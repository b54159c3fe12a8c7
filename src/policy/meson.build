needs = [codec, pcre2]
policy = declare_dependency(
  link_with: static_library('policy', files('action.c'), dependencies: needs),
  dependencies: needs,
)
