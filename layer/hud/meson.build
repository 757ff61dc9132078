hud_fonts = []
foreach name : ['DejaVuSans.ttf', 'DejaVuSans-Bold.ttf']
  found = ''
  foreach folder : get_option('font_dirs')
    if found == '' and fs.exists(folder / name)
      found = folder / name
    endif
  endforeach
  assert(found != '', name + ' is missing: install the DejaVu fonts, or set -Dfont_dirs=FOLDER')
  hud_fonts += found
endforeach

# The distribution's Pillow belongs to its own Python, which need not be the first on the PATH.
layer_sources += custom_target(
  input: ['write_fonts.py', hud_fonts],
  output: 'fonts.c',
  command: [find_program('/usr/bin/python3', 'python3'), '@INPUT@', '@OUTPUT@'],
)
