"""What `compare` computes. It needs scikit-learn."""
