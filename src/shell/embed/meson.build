# The compiler does not report what .incbin reads, so a header that it does report is made with it.
stripped_shell = custom_target(
  input: durward_shell,
  output: ['durward-shell.stripped', 'stripped_shell.h'],
  command: [files('prepare'), find_program('strip'), '@INPUT@', '@OUTPUT@'],
)
shell_program = declare_dependency(
  link_with: static_library('shell_program', 'program.c', stripped_shell[1], dependencies: base),
)
