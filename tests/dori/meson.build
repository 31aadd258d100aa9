c_tests += [
  {'name': 'dori/parity'},
]
