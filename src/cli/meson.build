needs = [supervisor]
cli = declare_dependency(
  link_with: static_library(
    'cli',
    files(
      'artifacts.c',
      'command.c',
      'commands.c',
      'complete.c',
      'doctor.c',
      'events.c',
      'gc.c',
      'help.c',
      'manual.c',
      'options.c',
      'page.c',
      'run.c',
      'runs.c',
      'show.c',
      'steer.c',
      'story.c',
      'verify.c',
      'why.c',
    ),
    dependencies: needs,
  ),
  dependencies: needs,
)
