cli_sources += import('gnome').compile_resources('page-resources', 'pages.gresource.xml')
