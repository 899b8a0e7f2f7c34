"""Methods that rest on tests of conditional independence: PC, FCI and the check of a network."""
