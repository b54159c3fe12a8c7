cmocka = dependency('cmocka', required: false, disabler: true)

# Each program links only its own layer and those before it.
foreach name, layer : {
  'base': base,
  'git_config': git,
  'git_index': git,
  'store': store,
  'mask': control,
  'record': control,
}
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: [layer, cmocka]))
endforeach
