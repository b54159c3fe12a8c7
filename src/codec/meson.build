needs = [base, json_c, libyaml, sodium]
codec = declare_dependency(
  link_with: static_library(
    'codec',
    files(
      'digest.c',
      'frames.c',
      'json.c',
      'json_decode.c',
      'json_string.c',
      'schema.c',
      'schema_fault.c',
      'yaml.c',
      'yaml_encode.c',
      'yaml_scalar.c',
    ),
    dependencies: needs,
    implicit_include_directories: false, # or our yaml.h would hide libyaml's
  ),
  dependencies: needs,
)
