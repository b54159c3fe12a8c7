# Built only by scripts/fuzz, with clang. Each target has seeds under its name.
foreach name, layer : {
  'frames': codec,
  'git_config': git,
  'git_index': git,
  'glob': base,
  'json': codec,
  'mask': control,
  'quote': base,
  'schema': codec,
  'units': base,
  'yaml': codec,
}
  executable(
    name,
    name + '.c',
    dependencies: layer,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endforeach
