"""Causes that lie between the code for a GPU, and the GPU and driver that it is to run on."""
