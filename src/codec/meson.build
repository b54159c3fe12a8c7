needs = [base, json_c, sodium]
codec = declare_dependency(
  link_with: static_library('codec', files('digest.c', 'json.c'), dependencies: needs),
  dependencies: needs,
)
