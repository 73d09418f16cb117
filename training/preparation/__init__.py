"""The steps of `prepare_data.py`. Each writes one directory of training data."""
