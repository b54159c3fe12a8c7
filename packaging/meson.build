datadir = get_option('datadir')

install_data(
  'completion/durward.bash',
  rename: 'durward',
  install_dir: datadir / 'bash-completion/completions',
)
install_data('completion/_durward', install_dir: datadir / 'zsh/site-functions')
install_data('completion/durward.fish', install_dir: datadir / 'fish/vendor_completions.d')

install_man('durward-shell.1')
install_data('../docs/shell.md', install_dir: datadir / 'doc/durward')

if meson.can_run_host_binaries()
  custom_target(
    output: 'durward.1',
    command: [durward, '--manual'],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
else
  warning('the man page is left out: durward prints it, and cannot run here without an exe_wrapper')
endif
