shipped_heads = []
foreach head : ['graph.safetensors', 'moments.safetensors', 'pictures.safetensors']
  shipped_heads += fs.copyfile(head, install: true, install_dir: data_dir / 'models')
endforeach
