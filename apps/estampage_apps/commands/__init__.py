"""Commands that need the apps. They register in the entry-point group `estampage.commands`."""
