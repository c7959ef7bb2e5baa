"""The whole distance function as an edge-valued decision diagram, by saturation (Ciardo and Siminiceanu, 2002)."""
