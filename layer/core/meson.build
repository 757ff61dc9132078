layer_sources += files(
  'drain.c',
  'hub.c',
  'resolve.c',
  'track.c',
)
