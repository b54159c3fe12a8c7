needs = [base, json_c, libyaml, sodium]
codec = declare_dependency(
  link_with: static_library('codec', files('digest.c', 'frames.c', 'json.c'), dependencies: needs),
  dependencies: needs,
)
