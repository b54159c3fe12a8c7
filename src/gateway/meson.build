needs = [manifest, control, libevent]
gateway = declare_dependency(
  link_with: static_library(
    'gateway',
    files(
      'notifier.c',
      'prompt.c',
      'sheet.c',
    ),
    dependencies: needs,
  ),
  dependencies: needs,
)
