"""Recipes, data loading, augmentation and the trainer for all model families."""
