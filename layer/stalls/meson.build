layer_sources += files(
  'ledger.c',
)
