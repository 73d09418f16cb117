"""The evaluation dashboard, in Streamlit. It reads stored runs and loads no model."""
