"""The pages. Each has `render_page(context)`, and is a function of its URL."""
