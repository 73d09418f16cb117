"""Label readers and result writers, one module per file format. `registry` lists them."""
