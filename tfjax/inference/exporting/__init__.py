"""A model as an ONNX file. `apply` is traced with an open length, and its primitives are translated one by one."""
