"""Model configurations, networks, losses and postprocessing.

This module imports nothing, so that configurations and postprocessing load without PyTorch.
"""
