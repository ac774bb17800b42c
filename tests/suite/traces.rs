//! Traces as users bring them, through the command.
