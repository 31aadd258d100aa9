c_tests += [{'name': 'vision/encoders'}]
