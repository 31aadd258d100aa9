# Debian ships opencv4.pc only with every OpenCV module, so the two that are used are found by name.
cpp = meson.get_compiler('cpp')
opencv_dep = declare_dependency(
  compile_args: ['-isystem', get_option('opencv_include')],
  dependencies: [cpp.find_library('opencv_core'), cpp.find_library('opencv_imgproc')])

nn_sources += files('cvapi.cpp')
nn_private_deps += opencv_dep
