needs = [store, policy]
control = declare_dependency(
  link_with: static_library(
    'control',
    files(
      'approvals.c',
      'collect.c',
      'evidence.c',
      'gc.c',
      'history.c',
      'journal.c',
      'ledger.c',
      'mask.c',
      'pii.c',
      'places.c',
      'presence.c',
      'question.c',
      'queue.c',
      'record.c',
      'runner.c',
      'shapes.c',
      'status.c',
      'steer.c',
      'verify.c',
    ),
    dependencies: needs,
  ),
  dependencies: needs,
)
