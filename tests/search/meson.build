c_tests += [
  {'name': 'search/find', 'sources': files('workspace.c'), 'depends': svgraph_command},
  {'name': 'search/indexing', 'sources': files('workspace.c'), 'suite': 'slow',
   'depends': [svgraph_command, svgraph_plugin]},
]
