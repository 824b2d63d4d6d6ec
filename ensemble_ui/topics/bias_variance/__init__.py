"""The Bias–variance page, which refits any method on many training sets."""
