subdir('moments')
subdir('graph')
