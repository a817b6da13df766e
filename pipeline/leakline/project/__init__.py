"""The trusted side's view of a user's files: where they are, and which of them a stage gets."""
