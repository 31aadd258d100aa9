subdir('text')
subdir('speech')
subdir('vision')
