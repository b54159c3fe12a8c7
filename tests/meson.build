subdir('unit')
subdir('fuzz')
