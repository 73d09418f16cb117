"""The Gradio demo, in which a user compares models, corrects results and downloads them."""
