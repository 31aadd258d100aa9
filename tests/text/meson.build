c_tests += [{'name': 'text/tokens'}, {'name': 'text/vectors'}]
