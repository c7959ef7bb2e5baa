"""Pictures as files: sheets of stills, GIFs, charts and state graphs. Only `sheet.py` paints without matplotlib."""
