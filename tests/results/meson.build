c_tests += {'name': 'results/results'}
