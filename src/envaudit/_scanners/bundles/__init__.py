"""Applications that are packed with all that they need: PyInstaller's, and zips such as pex, shiv and Lambda take."""
