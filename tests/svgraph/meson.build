c_tests += {'name': 'svgraph/parity'}
