"""Where an object will go, from one frame."""
