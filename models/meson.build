foreach head : ['graph.safetensors', 'moments.safetensors', 'pictures.safetensors']
  if fs.exists(head)
    fs.copyfile(head, install: true, install_dir: data_dir / 'models')
  endif
endforeach
