settings_source = files('settings.c')
