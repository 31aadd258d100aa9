c_tests += [{'name': 'train/loop'}]
