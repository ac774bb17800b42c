//! DOT files through the command.
