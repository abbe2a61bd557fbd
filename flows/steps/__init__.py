"""Parts that several flows share: they submit stages and wait, and decide nothing."""
