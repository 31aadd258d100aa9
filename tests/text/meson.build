c_tests += [{'name': 'text/clip'}, {'name': 'text/tokens'}, {'name': 'text/vectors'}]
