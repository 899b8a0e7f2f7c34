"""Finding a good network without a proof."""
