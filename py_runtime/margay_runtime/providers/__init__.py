"""Model providers. The protocol modules are sans-IO; `client` owns the network."""
