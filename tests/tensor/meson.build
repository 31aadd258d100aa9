c_tests += [{'name': 'tensor/gradients'}, {'name': 'tensor/operations'}, {'name': 'tensor/store'}]
