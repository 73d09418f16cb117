"""Model cards, openly licensed images, and uploads to the Hugging Face Hub."""
