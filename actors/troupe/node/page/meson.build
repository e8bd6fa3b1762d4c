fs = import('fs')
configure_file(input: 'page_files.hpp.in', output: 'page_files.hpp',
  configuration: {'html': fs.read('page.html'), 'css': fs.read('page.css'), 'js': fs.read('page.js')})
page_include = include_directories('.')
