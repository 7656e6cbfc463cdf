"""From any array or frame to the typed columns, target and weights that the extension takes."""
